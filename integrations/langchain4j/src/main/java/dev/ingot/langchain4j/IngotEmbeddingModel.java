package dev.ingot.langchain4j;

import dev.ingot.runtime.Axis;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.output.TokenUsage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Embeds texts as vectors of length 1, with a compiled encoder in the style of BERT. Any number of
 * threads may use it. The encoder stays the caller's to close.
 *
 * <pre>{@code
 * try (MiniLm encoder = MiniLm.load()) {
 *   EmbeddingModel model = new IngotEmbeddingModel(encoder, WordPieceTokenizer.read(json));
 *   Embedding embedding = model.embed("Hello, world").content();
 * }
 * }</pre>
 */
public final class IngotEmbeddingModel implements EmbeddingModel {
  private static final String IDS = "input_ids";
  private static final String MASK = "attention_mask";
  private static final String TYPES = "token_type_ids";

  /** Texts are padded to a multiple of this, so that they share batches and plans. */
  private static final int LENGTH_UNIT = 4;

  /** From about this many tokens on, a larger batch is no faster for each of them. */
  private static final int BATCH_TOKENS = 256;

  private final Model encoder;
  private final WordPieceTokenizer tokenizer;
  private final Pooling pooling;
  private final TensorSpec ids;

  /** How the vectors of a text's tokens become one. The encoder's documentation says which. */
  public enum Pooling {
    MEAN,
    /** The vector of the first token. */
    CLS
  }

  /** Embeds by the mean of the tokens' vectors. */
  public IngotEmbeddingModel(Model encoder, WordPieceTokenizer tokenizer) {
    this(encoder, tokenizer, Pooling.MEAN);
  }

  /**
   * Takes an encoder with the inputs {@code input_ids}, {@code attention_mask} and maybe {@code
   * token_type_ids}, whose first output has a vector for each token.
   *
   * @throws IngotException if it has another form
   */
  public IngotEmbeddingModel(Model encoder, WordPieceTokenizer tokenizer, Pooling pooling) {
    List<String> names = encoder.inputs().stream().map(TensorSpec::name).toList();
    if (!names.containsAll(List.of(IDS, MASK))
        || !List.of(IDS, MASK, TYPES).containsAll(names)
        || encoder.inputs().stream().anyMatch(input -> input.axes().size() != 2)
        || encoder.outputs().get(0).axes().size() != 3) {
      throw new IngotException(
          "expected an encoder from %s, %s and maybe %s to [texts, tokens, size], but got %s to %s"
              .formatted(IDS, MASK, TYPES, encoder.inputs(), encoder.outputs()));
    }
    this.encoder = encoder;
    this.pooling = pooling;
    this.ids = encoder.inputs().get(names.indexOf(IDS));
    this.tokenizer =
        tokenizer.withMaxTokens(Math.min(tokenizer.maxTokens(), fixedSize(1, Integer.MAX_VALUE)));
  }

  @Override
  public Response<List<Embedding>> embedAll(List<TextSegment> segments) {
    List<int[]> texts = segments.stream().map(segment -> tokenizer.encode(segment.text())).toList();
    Embedding[] embeddings = new Embedding[texts.size()];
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
                Tensor vectors = run(batch.stream().map(texts::get).toList(), rows, length);
                for (int row = 0; row < batch.size(); row++) {
                  embeddings[batch.get(row)] =
                      pooled(vectors, row, texts.get(batch.get(row)).length);
                }
                done += rows;
              }
            });
    return Response.from(
        List.of(embeddings),
        new TokenUsage(texts.stream().mapToInt(text -> text.length - 2).sum()));
  }

  private int paddedLength(int[] text) {
    return fixedSize(
        1,
        Math.min(
            tokenizer.maxTokens(), (text.length + LENGTH_UNIT - 1) / LENGTH_UNIT * LENGTH_UNIT));
  }

  private int fixedSize(int axis, int otherwise) {
    return ids.axes().get(axis) instanceof Axis.Fixed fixed
        ? Math.toIntExact(fixed.size())
        : otherwise;
  }

  private Tensor run(List<int[]> texts, int rows, int length) {
    Map<String, Tensor> inputs = new HashMap<>();
    for (TensorSpec spec : encoder.inputs()) {
      Tensor input = Tensor.zeros(spec.elementType(), rows, length);
      for (int row = 0; row < texts.size() && !spec.name().equals(TYPES); row++) {
        int[] text = texts.get(row);
        for (int token = 0; token < text.length; token++) {
          input.setLong(row * length + token, spec.name().equals(IDS) ? text[token] : 1);
        }
      }
      inputs.put(spec.name(), input);
    }
    return encoder.run(inputs).values().iterator().next();
  }

  /** A sum serves for the mean, since the length is set afterwards. */
  private Embedding pooled(Tensor vectors, int row, int tokens) {
    int size = (int) vectors.size(2);
    float[] used =
        vectors
            .range(row * (int) vectors.size(1) * size, (pooling == Pooling.CLS ? 1 : tokens) * size)
            .toFloatArray();
    float[] sum = new float[size];
    for (int start = 0; start < used.length; start += size) {
      for (int i = 0; i < size; i++) {
        sum[i] += used[start + i];
      }
    }
    Embedding embedding = Embedding.from(sum);
    embedding.normalize();
    return embedding;
  }
}
