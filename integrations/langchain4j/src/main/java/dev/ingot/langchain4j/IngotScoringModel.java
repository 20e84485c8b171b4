package dev.ingot.langchain4j;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tokenizer.EncodedText;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.output.Response;
import dev.langchain4j.model.output.TokenUsage;
import dev.langchain4j.model.scoring.ScoringModel;
import java.util.List;

/**
 * Scores how well texts answer a query, with a compiled cross-encoder. A score is the model's
 * logit, so higher is better, and its sigmoid is a probability. Any number of threads may use it.
 * The encoder stays the caller's to close.
 *
 * <pre>{@code
 * ScoringModel model = new IngotScoringModel(reranker, WordPieceTokenizer.read(json));
 * double score = model.score("Paris is in France.", "Where is Paris?").content();
 * }</pre>
 */
public final class IngotScoringModel implements ScoringModel {
  private final BatchedEncoder encoder;
  private final WordPieceTokenizer tokenizer;

  /**
   * Takes an encoder with the inputs {@code input_ids}, {@code attention_mask} and maybe {@code
   * token_type_ids}. Its first output has one logit for each pair, or those of "no" and "yes". A
   * pair that is too long is cut, the longer of its texts first.
   *
   * @throws IngotException if it has another form
   */
  public IngotScoringModel(Model encoder, WordPieceTokenizer tokenizer) {
    this.encoder = new BatchedEncoder(encoder, tokenizer, List.of("pairs", "logits"));
    this.tokenizer = tokenizer;
  }

  @Override
  public Response<List<Double>> scoreAll(List<TextSegment> segments, String query) {
    List<EncodedText> pairs =
        segments.stream()
            .map(text -> encoder.fit(most -> tokenizer.encodePair(query, text.text(), most)))
            .toList();
    return Response.from(
        encoder.runAll(pairs, (logits, row, tokens) -> score(logits, row)),
        new TokenUsage(pairs.stream().mapToInt(EncodedText::length).sum()));
  }

  private static double score(Tensor logits, int row) {
    if (logits.size(1) == 1) {
      return logits.getDouble(row);
    }
    if (logits.size(1) != 2) {
      throw new IngotException("expected one or two logits for each pair, but got " + logits);
    }
    return logits.getDouble(2 * row + 1) - logits.getDouble(2 * row);
  }
}
