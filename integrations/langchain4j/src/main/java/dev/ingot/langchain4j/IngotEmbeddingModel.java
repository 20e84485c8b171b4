package dev.ingot.langchain4j;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tokenizer.EncodedText;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.output.TokenUsage;
import java.util.Arrays;
import java.util.List;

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
  private final BatchedEncoder encoder;
  private final WordPieceTokenizer tokenizer;
  private final Pooling pooling;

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
    this.encoder = new BatchedEncoder(encoder, tokenizer, List.of("texts", "tokens", "size"));
    this.tokenizer = tokenizer;
    this.pooling = pooling;
  }

  @Override
  public Response<List<Embedding>> embedAll(List<TextSegment> segments) {
    List<EncodedText> texts = segments.stream().map(segment -> encode(segment.text())).toList();
    return Response.from(
        encoder.runAll(texts, this::pooled),
        new TokenUsage(
            texts.stream().mapToInt(text -> text.length() - tokenizer.specialTokens()).sum()));
  }

  private EncodedText encode(String text) {
    String prepared = tokenizer.settings().preparation().apply(text);
    return encoder.fit(most -> EncodedText.of(tokenizer.withMaxTokens(most).encode(prepared)));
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
