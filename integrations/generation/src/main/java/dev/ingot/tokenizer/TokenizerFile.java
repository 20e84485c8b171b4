package dev.ingot.tokenizer;

import com.google.gson.JsonElement;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.util.List;
import java.util.stream.Stream;

/**
 * A look at a {@code tokenizer.json} before the native library gets it. The library answers most
 * faults with an exception, but those that are refused here with a panic, which ends the JVM.
 *
 * @param cutsStart whether a text that is too long loses its start, and not its end
 * @param joinsPairs whether its post-processor can take two texts
 */
record TokenizerFile(boolean cutsStart, boolean joinsPairs) {
  private static final int LONGEST_CAUSE = 300;

  /**
   * Gson's messages name a class, advise a programmer, and end in a path as long as the nesting.
   */
  private static final String GSON_CLUTTER =
      "(?s)^[\\w.]+Exception: |Use JsonReader.* to accept | path \\$.*";

  static TokenizerFile parse(String json, String name) {
    TextFile.withoutBadBytes(json, name);
    try {
      JsonElement root = JsonParser.parseString(json);
      parts(member(root, "normalizer"), "normalizers").forEach(TokenizerFile::checkNormalizer);
      List<JsonElement> processors = parts(member(root, "post_processor"), "processors");
      processors.forEach(TokenizerFile::checkTemplate);
      checkMerges(member(root, "model"));
      return new TokenizerFile(
          text(member(root, "truncation"), "direction").equals("Left"),
          processors.stream().allMatch(TokenizerFile::joinsPairs));
    } catch (JsonParseException e) {
      throw invalid(name, String.valueOf(e.getMessage()).replaceAll(GSON_CLUTTER, ""));
    }
  }

  static IngotException invalid(String name, String cause) {
    return new IngotException(
        name
            + ": this is no tokenizer.json: "
            + cause.substring(0, Math.min(cause.length(), LONGEST_CAUSE)));
  }

  private static void checkNormalizer(JsonElement normalizer) {
    if (text(normalizer, "type").equals("Precompiled")
        && text(normalizer, "precompiled_charsmap").isEmpty()) {
      throw new JsonParseException("its Precompiled normalizer has no precompiled_charsmap");
    }
  }

  private static void checkTemplate(JsonElement processor) {
    JsonElement defined = member(processor, "special_tokens");
    for (JsonElement piece : list(member(processor, "single"))) {
      String token = text(member(piece, "SpecialToken"), "id");
      if (!member(piece, "SpecialToken").isJsonNull() && member(defined, token).isJsonNull()) {
        throw new JsonParseException("its post_processor does not define the token " + token);
      }
      if (text(member(piece, "Sequence"), "id").equals("B")) {
        throw new JsonParseException("its post_processor wants two texts in place of one");
      }
    }
  }

  private static boolean joinsPairs(JsonElement processor) {
    List<JsonElement> pieces = list(member(processor, "pair"));
    JsonElement defined = member(processor, "special_tokens");
    return !text(processor, "type").equals("TemplateProcessing")
        || (!pieces.isEmpty()
            && pieces.stream()
                .map(piece -> member(piece, "SpecialToken"))
                .allMatch(
                    token ->
                        token.isJsonNull() || !member(defined, text(token, "id")).isJsonNull()));
  }

  /** BPE cuts the prefix off the second half of each merge without looking whether it is there. */
  private static void checkMerges(JsonElement model) {
    String prefix = text(model, "continuing_subword_prefix");
    for (JsonElement merge :
        prefix.isEmpty() ? List.<JsonElement>of() : list(member(model, "merges"))) {
      List<JsonElement> pair = list(merge);
      String second =
          pair.size() == 2 ? text(pair.get(1)) : text(merge).replaceFirst("^[^ ]* ", "");
      if (!second.startsWith(prefix)) {
        throw new JsonParseException("its merge " + merge + " lacks the prefix " + prefix);
      }
    }
  }

  /** Returns a step and, if it is a sequence, all the steps in it. */
  private static List<JsonElement> parts(JsonElement step, String key) {
    return Stream.concat(
            Stream.of(step),
            list(member(step, key)).stream().flatMap(inner -> parts(inner, key).stream()))
        .toList();
  }

  // What has another type than expected counts as absent here, and the library reports it.

  private static JsonElement member(JsonElement object, String key) {
    return object instanceof JsonObject members && members.has(key)
        ? members.get(key)
        : JsonNull.INSTANCE;
  }

  private static List<JsonElement> list(JsonElement array) {
    return array.isJsonArray() ? array.getAsJsonArray().asList() : List.of();
  }

  private static String text(JsonElement object, String key) {
    return text(member(object, key));
  }

  private static String text(JsonElement value) {
    return value instanceof JsonPrimitive primitive && primitive.isString()
        ? primitive.getAsString()
        : "";
  }
}
