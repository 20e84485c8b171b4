package dev.ingot.generation;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** One small transformer in each form that exporters write. All forms have the same weights. */
final class TinyModels {
  static final int VOCABULARY = 32;
  static final int POSITIONS = 600;

  private static final String WEIGHTS =
      """
      param words: f32[32, 16] = glorot(seed=1)
      param places: f32[600, 16] = glorot(seed=2)
      param wk: f32[16, 16] = glorot(seed=3)
      param wv: f32[16, 16] = glorot(seed=4)
      param wo: f32[16, 16] = glorot(seed=5)
      param head: f32[32, 16] = glorot(seed=6)
      """;

  private static final String TOKENS = "input_ids: i64[n, s], position_ids: i64[n, s]";
  private static final String SELF_PAST = pair("past_key_values.0.decoder.%s: f32[n, 2, p, 8]");
  private static final String CROSS_PAST = pair("past_key_values.0.encoder.%s: f32[n, 2, m, 8]");
  private static final String STATES = "encoder_hidden_states: f32[n, e, 16]";
  private static final String SELF_PRESENT = pair("present.0.decoder.%s");
  private static final String CROSS_PRESENT = pair("present.0.encoder.%s");

  static final String DECODER =
      graph(
          TOKENS + ", " + pair("past_key_values.0.%s: f32[n, 2, p, 8]"),
          "logits, " + pair("present.0.%s"),
          layer("", "past_key_values.0", "present.0", ""));

  static final String DECODER_WITHOUT_CACHE = graph(TOKENS, "logits", layer("", "", "own", ""));

  static final String ENCODER =
      graph(
          "input_ids: i64[n, e]",
          "last_hidden_state",
          "last_hidden_state = rms_norm(gather(words, input_ids, axis=0))\n");

  static final String FIRST_DECODER =
      graph(
          TOKENS + ", " + STATES,
          "logits, " + SELF_PRESENT + ", " + CROSS_PRESENT,
          heads("encoder_hidden_states", "present.0.encoder", "e")
              + layer("", "", "present.0.decoder", "present.0.encoder"));

  static final String DECODER_WITH_PAST =
      graph(
          TOKENS + ", " + SELF_PAST + ", " + CROSS_PAST,
          "logits, " + SELF_PRESENT,
          layer("", "past_key_values.0.decoder", "present.0.decoder", "past_key_values.0.encoder"));

  /** As Optimum merges them: with a past, the keys of cross-attention come out as empty dummies. */
  static final String MERGED_DECODER =
      graph(
          String.join(", ", TOKENS, STATES, SELF_PAST, CROSS_PAST, "use_cache_branch: bool[1]"),
          "logits, " + SELF_PRESENT + ", " + CROSS_PRESENT,
          """
          param none: f32[0, 2, 1, 8] = zeros
          logits: f32[n, s, 32], %s, %s = if reshape(use_cache_branch, shape=[]) {
            %s yield a.logits, a.self.key, a.self.value, none, none
          } else {
            %s yield b.logits, b.self.key, b.self.value, cross.key, cross.value
          }
          """
              .formatted(
                  pair("present.0.decoder.%s: f32[n, 2, t, 8]"),
                  pair("present.0.encoder.%s: f32[u, 2, w, 8]"),
                  layer("a.", "past_key_values.0.decoder", "a.self", "past_key_values.0.encoder"),
                  heads("encoder_hidden_states", "cross", "e")
                      + layer("b.", "", "b.self", "cross")));

  private TinyModels() {}

  static Model load(String text) {
    return Ingot.compile("tiny.ir", text, CompileOptions.defaults())
        .load(LoadOptions.defaults().withThreads(1));
  }

  /**
   * Changes a decoder so that, as with LongRoPE, a call that passes a position encodes all
   * otherwise.
   */
  static String scaledBeyond(int position, String decoder) {
    String factor =
        "where(greater(reduce_max(cast(position_ids, type=\"f32\"), axes=[0, 1]), %d), 60.0, 6.0)"
            .formatted(position);
    return decoder.replace("axis=0), 6)", "axis=0), " + factor + ")");
  }

  /** Decodes by plain calls that each read all tokens, and so shares nothing with a generator. */
  static List<Integer> greedy(Model model, Map<String, Tensor> more, int[] prompt, int count) {
    List<Integer> tokens = new ArrayList<>(Arrays.stream(prompt).boxed().toList());
    while (tokens.size() < prompt.length + count) {
      int length = tokens.size();
      Map<String, Tensor> inputs = new HashMap<>(more);
      inputs.put("input_ids", Tensor.of(tokens.stream().mapToLong(id -> id).toArray(), 1, length));
      inputs.put("position_ids", Tensor.of(LongStream.range(0, length).toArray(), 1, length));
      Tensor last = model.run(inputs).get("logits").range((length - 1) * VOCABULARY, VOCABULARY);
      int best = 0;
      for (int token = 1; token < VOCABULARY; token++) {
        best = last.getDouble(token) > last.getDouble(best) ? token : best;
      }
      tokens.add(best);
    }
    return tokens.subList(prompt.length, tokens.size());
  }

  private static String graph(String inputs, String outputs, String body) {
    return "graph tiny(%s) -> (%s) {\n%s%s}".formatted(inputs, outputs, WEIGHTS, body);
  }

  private static String pair(String template) {
    return template.formatted("key") + ", " + template.formatted("value");
  }

  private static String heads(String source, String name, String length) {
    return """
        NAME.key = transpose(reshape(linear(SOURCE, wk), shape=[n, LENGTH, 2, 8]), perm=[0, 2, 1, 3])
        NAME.value = transpose(reshape(linear(SOURCE, wv), shape=[n, LENGTH, 2, 8]), perm=[0, 2, 1, 3])
        """
        .replace("NAME", name)
        .replace("SOURCE", source)
        .replace("LENGTH", length);
  }

  /** Names its values with {@code prefix}. Without a {@code past} or {@code cross}, it has none. */
  private static String layer(String prefix, String past, String present, String cross) {
    String cache =
        past.isEmpty()
            ? heads("#x", present, "s")
            : heads("#x", "#new", "s")
                + pair(present + ".%1$s = concat(" + past + ".%1$s,#new.%1$s,axis=2)")
                    .replace(", ", "\n");
    String self = "attention(#q, %1$s.key, %1$s.value, #seen)".formatted(present);
    return """
        #x = rms_norm(add(gather(words, input_ids, axis=0), mul(gather(places, position_ids, axis=0), 6)))
        #q = transpose(reshape(#x, shape=[n, s, 2, 8]), perm=[0, 2, 1, 3])
        %1$s
        #seen = less_or_equal(iota(size=%2$s), reshape(position_ids, shape=[n, 1, s, 1]))
        #mixed = reshape(transpose(%3$s, perm=[0, 2, 1, 3]), shape=[n, s, 16])
        #logits = linear(rms_norm(add(#x, mul(linear(#mixed, wo), 3))), head)
        """
        .formatted(
            cache,
            past.isEmpty() ? "s" : "p + s",
            cross.isEmpty()
                ? self
                : "add(%2$s, attention(#q, %1$s.key, %1$s.value))".formatted(cross, self))
        .replace("#", prefix);
  }
}
