package dev.ingot.langchain4j;

import dev.ingot.runtime.Axis;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tokenizer.EncodedText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Runs an encoder in the style of BERT on many texts, those of similar length as batches. */
final class BatchedEncoder {
  private static final String IDS = "input_ids";
  private static final String MASK = "attention_mask";
  private static final String TYPES = "token_type_ids";

  /** Texts are padded to a multiple of this, so that they share batches and plans. */
  private static final int LENGTH_UNIT = 4;

  /** From about this many tokens on, a larger batch is no faster for each of them. */
  private static final int BATCH_TOKENS = 256;

  private final Model encoder;
  private final WordPieceTokenizer tokenizer;
  private final TensorSpec ids;
  private final LengthLimit limit;
  private final int maxTokens;

  /** Reads the result of one text from the first output of its batch. */
  interface RowReader<T> {
    T read(Tensor output, int row, int tokens);
  }

  /**
   * Takes an encoder whose first output has one axis for each of {@code outputAxes}.
   *
   * @throws IngotException if it has another form
   */
  BatchedEncoder(Model encoder, WordPieceTokenizer tokenizer, List<String> outputAxes) {
    List<String> names = encoder.inputs().stream().map(TensorSpec::name).toList();
    if (!names.containsAll(List.of(IDS, MASK))
        || !List.of(IDS, MASK, TYPES).containsAll(names)
        || encoder.inputs().stream().anyMatch(input -> input.axes().size() != 2)
        || encoder.outputs().get(0).axes().size() != outputAxes.size()) {
      throw new IngotException(
          "expected an encoder from %s, %s and maybe %s to %s, but got %s to %s"
              .formatted(IDS, MASK, TYPES, outputAxes, encoder.inputs(), encoder.outputs()));
    }
    this.encoder = encoder;
    this.ids = encoder.inputs().get(names.indexOf(IDS));
    this.maxTokens = Math.min(tokenizer.maxTokens(), fixedSize(1, Integer.MAX_VALUE));
    this.tokenizer = tokenizer.withMaxTokens(maxTokens);
    this.limit = new LengthLimit(fixedSize(1, 0), maxTokens, this::tryLength);
  }

  /** Returns as much of a text as the encoder takes, given how to encode it in so many tokens. */
  EncodedText fit(IntFunction<EncodedText> within) {
    EncodedText all = within.apply(maxTokens);
    int taken = limit.clamp(all.length());
    return taken == all.length() ? all : within.apply(taken);
  }

  /** Returns the result of each text, in order. */
  <T> List<T> runAll(List<EncodedText> texts, RowReader<T> reader) {
    List<T> results = new ArrayList<>(Collections.nCopies(texts.size(), null));
    IntStream.range(0, texts.size())
        .boxed()
        .collect(Collectors.groupingBy(i -> paddedLength(texts.get(i))))
        .forEach(
            (length, alike) -> {
              int done = 0;
              while (done < alike.size()) {
                // Powers of two keep the number of shapes small.
                int rows =
                    fixedSize(
                        0,
                        Integer.highestOneBit(
                            Math.min(alike.size() - done, Math.max(1, BATCH_TOKENS / length))));
                List<Integer> batch = alike.subList(done, Math.min(alike.size(), done + rows));
                Tensor output = run(batch.stream().map(texts::get).toList(), rows, length);
                for (int row = 0; row < batch.size(); row++) {
                  int text = batch.get(row);
                  results.set(text, reader.read(output, row, texts.get(text).length()));
                }
                done += rows;
              }
            });
    return List.copyOf(results);
  }

  /** The trial repeats the first token of a text, since RoBERTa gives padding no position. */
  private void tryLength(int length) {
    int[] text = new int[length];
    Arrays.fill(text, Arrays.stream(tokenizer.encode("a")).findFirst().orElse(0));
    run(List.of(EncodedText.of(text)), fixedSize(0, 1), length);
  }

  private int paddedLength(EncodedText text) {
    int units = Math.max(1, (text.length() + LENGTH_UNIT - 1) / LENGTH_UNIT);
    return fixedSize(1, limit.clamp(units * LENGTH_UNIT));
  }

  private int fixedSize(int axis, int otherwise) {
    return ids.axes().get(axis) instanceof Axis.Fixed fixed
        ? Math.toIntExact(fixed.size())
        : otherwise;
  }

  private Tensor run(List<EncodedText> texts, int rows, int length) {
    Map<String, Tensor> inputs = new HashMap<>();
    for (TensorSpec spec : encoder.inputs()) {
      Tensor input = Tensor.zeros(spec.elementType(), rows, length);
      for (int row = 0; row < texts.size(); row++) {
        EncodedText text = texts.get(row);
        int[] values = spec.name().equals(TYPES) ? text.types() : text.ids();
        for (int token = 0; token < values.length; token++) {
          input.setLong(row * length + token, spec.name().equals(MASK) ? 1 : values[token]);
        }
      }
      inputs.put(spec.name(), input);
    }
    return encoder.run(inputs).values().iterator().next();
  }
}
