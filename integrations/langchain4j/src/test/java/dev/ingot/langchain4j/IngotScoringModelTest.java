package dev.ingot.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.Model;
import dev.langchain4j.data.segment.TextSegment;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IngotScoringModelTest {
  /** The logit is the sum of the ids, and 100 for each token of the second segment. */
  private static final Model ENCODER =
      Ingot.compile(
              "cross.ir",
              """
              graph cross(input_ids: i64[n, m], attention_mask: i64[n, m], token_type_ids: i64[n, m]) -> (y) {
                each = add(cast(input_ids, type="f32"), mul(cast(token_type_ids, type="f32"), 100))
                y = reduce_sum(mul(each, cast(attention_mask, type="f32")), axes=[1])
              }""",
              CompileOptions.defaults())
          .load();

  private final WordPieceTokenizer tokenizer = TokenizerFiles.read(TokenizerFiles.BERT);

  @AfterAll
  static void close() {
    ENCODER.close();
  }

  @Test
  void scoresEachTextAfterTheQuery() {
    var texts = Stream.of("ca", "ca ca ca ca ca ca", "$").map(TextSegment::from).toList();
    var scores = new IngotScoringModel(ENCODER, tokenizer).scoreAll(texts, "cafe");
    assertThat(scores.content()).containsExactly(212.0, 732.0, 214.0);
    assertThat(scores.tokenUsage().inputTokenCount()).isEqualTo(20);
  }

  /** The special tokens give 105, and leave room for five others. */
  @ParameterizedTest
  @CsvSource({
    "cafe, ca ca ca ca ca ca, 524",
    "cafe cafe cafe cafe cafe cafe, ca, 221",
    "cafe cafe cafe cafe, ca ca ca ca, 423",
    "cafe cafe cafe cafe cafe, ca ca ca ca, 322"
  })
  void cutsTheLongerTextFirst(String query, String text, double score) {
    var model = new IngotScoringModel(ENCODER, tokenizer.withMaxTokens(8));
    assertThat(model.score(text, query).content()).isEqualTo(score);
  }

  @Test
  void refusesATokenizerThatCannotJoinTwoTexts() {
    var model = new IngotScoringModel(ENCODER, TokenizerFiles.read(TokenizerFiles.UNIGRAM));
    assertThatThrownBy(() -> model.score("a", "b")).hasMessageContaining("template for a pair");
  }
}
