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
import java.util.Arrays;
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
  private final LengthLimit limit;

  /** How the vectors of a text's tokens become one. The encoder's documentation says which. */
  public enum Pooling {
    MEAN,
    /** The vector of the first token. */
    CLS,
    /** The vector of the last token. */
    LAST,
    /** The largest value in each dimension. */
    MAX,
    /** The mean in which the token at position i, from 1, counts i times. */
    WEIGHTED_MEAN
  }

  /**
   * Pools as the files of sentence-transformers beside the tokenizer say, or else by the mean.
   *
   * @throws IngotException if those files ask for a step that Ingot lacks
   */
  public IngotEmbeddingModel(Model encoder, WordPieceTokenizer tokenizer) {
    this(encoder, tokenizer, tokenizer.settings().pooling().get());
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
    this.limit = new LengthLimit(fixedSize(1, 0), this.tokenizer.maxTokens(), this::tryLength);
  }

  @Override
  public Response<List<Embedding>> embedAll(List<TextSegment> segments) {
    List<int[]> texts = segments.stream().map(segment -> encode(segment.text())).toList();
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
        new TokenUsage(
            texts.stream().mapToInt(text -> text.length - tokenizer.specialTokens()).sum()));
  }

  private int[] encode(String text) {
    String prepared = tokenizer.settings().preparation().apply(text);
    int[] all = tokenizer.encode(prepared);
    int taken = limit.clamp(all.length);
    return taken == all.length ? all : tokenizer.withMaxTokens(taken).encode(prepared);
  }

  /** The trial repeats the first token of a text, since RoBERTa gives padding no position. */
  private void tryLength(int length) {
    int[] text = new int[length];
    Arrays.fill(text, Arrays.stream(tokenizer.encode("a")).findFirst().orElse(0));
    run(List.of(text), fixedSize(0, 1), length);
  }

  private int paddedLength(int[] text) {
    int units = Math.max(1, (text.length + LENGTH_UNIT - 1) / LENGTH_UNIT);
    return fixedSize(1, limit.clamp(units * LENGTH_UNIT));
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

  /** A sum serves for a mean, since the length is set afterwards. No tokens give zeros. */
  private Embedding pooled(Tensor vectors, int row, int tokens) {
    int size = (int) vectors.size(2);
    float[] all = vectors.range(row * (int) vectors.size(1) * size, tokens * size).toFloatArray();
    float[] pooled = Arrays.copyOf(all, size);
    for (int token = 1; token < tokens; token++) {
      for (int i = 0; i < size; i++) {
        float value = all[token * size + i];
        pooled[i] =
            switch (pooling) {
              case MEAN -> pooled[i] + value;
              case WEIGHTED_MEAN -> pooled[i] + (token + 1) * value;
              case MAX -> Math.max(pooled[i], value);
              case LAST -> value;
              case CLS -> pooled[i];
            };
      }
    }
    Embedding embedding = Embedding.from(pooled);
    if (tokens > 0) {
      embedding.normalize();
    }
    return embedding;
  }
}
