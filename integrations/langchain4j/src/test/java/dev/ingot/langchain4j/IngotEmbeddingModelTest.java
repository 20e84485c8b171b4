package dev.ingot.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.output.Response;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IngotEmbeddingModelTest {
  private static final String JSON =
      """
      {"truncation": {"max_length": 8},
       "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true,
                      "strip_accents": null, "lowercase": true},
       "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                 "max_input_chars_per_word": 6,
                 "vocab": {"[UNK]": 9, "[CLS]": 1, "[SEP]": 2, "cafe": 3, "ca": 4, "##s": 5, "$": 6, "猫": 7}}}
      """;

  /** A token's vector is its id and 1 more than its mask, so padding that counted would show. */
  private static final String ENCODER =
      """
      graph encoder(input_ids: i64[n, m], attention_mask: i64[n, m]) -> (y) {
        ids = reshape(cast(input_ids, type="f32"), shape=[n, m, 1])
        mask = reshape(cast(attention_mask, type="f32"), shape=[n, m, 1])
        y = concat(ids, add(mask, 1), axis=2)
      }""";

  private final WordPieceTokenizer tokenizer = tokenizer(JSON);

  @ParameterizedTest
  @CsvSource({
    "CAFÉS, 1 3 5 2",
    "ca$ca\u00a0猫猫, 1 4 6 4 7 7 2",
    "ca\u200bfe, 1 3 2",
    "cafex cafesss, 1 9 9 2",
    "[SEP], 1 9 9 9 2",
    "ca ca ca ca ca ca ca, 1 4 4 4 4 4 4 2",
    "' ', 1 2"
  })
  void tokenizesAsBertDoes(String text, String ids) {
    assertThat(tokenizer.encode(text))
        .containsExactly(Stream.of(ids.split(" ")).mapToInt(Integer::parseInt).toArray());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void embedsEachTextInOrderWhateverItsBatch(boolean fixedSizes) {
    CompileOptions options = CompileOptions.defaults();
    try (Model encoder =
        load(ENCODER, fixedSizes ? options.withDim("n", 3).withDim("m", 7) : options)) {
      List<TextSegment> texts =
          Stream.of("ca", "cafes ca ca", "$", "猫 $").map(TextSegment::from).toList();
      Response<List<Embedding>> response =
          new IngotEmbeddingModel(encoder, tokenizer).embedAll(texts);
      float[][] sums = {{7, 6}, {19, 12}, {9, 6}, {16, 8}};
      for (int i = 0; i < sums.length; i++) {
        assertPointsAlong(response.content().get(i), sums[i]);
      }
      assertThat(response.tokenUsage().inputTokenCount()).isEqualTo(8);
      IngotEmbeddingModel first =
          new IngotEmbeddingModel(encoder, tokenizer, IngotEmbeddingModel.Pooling.CLS);
      assertPointsAlong(first.embed("cafe").content(), 1, 2);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void readsATokenizerAsEditorsSaveIt(String encoding) throws IOException {
    byte[] saved = ("\uFEFF" + JSON.replace("\n", "\r\n\t")).getBytes(encoding);
    assertThat(WordPieceTokenizer.read(new ByteArrayInputStream(saved)).encode("猫"))
        .containsExactly(1, 7, 2);
  }

  @Test
  void survivesDeepNestingInATokenizer() {
    String deep = "[".repeat(100_000);
    assertThatThrownBy(() -> tokenizer("{\"decoder\": " + deep))
        .hasMessageContaining("no tokenizer.json")
        .message()
        .hasSizeLessThan(2000);
  }

  @Test
  void refusesOtherEncodersAndTokenizers() {
    try (Model other =
        load("graph g(x: f32[n]) -> (y) { y = relu(x) }", CompileOptions.defaults())) {
      assertThatThrownBy(() -> new IngotEmbeddingModel(other, tokenizer))
          .hasMessageContaining("but got [x: f32[n]]");
    }
    assertThatThrownBy(() -> tokenizer("{\"model\": {\"type\": \"BPE\"}}"))
        .hasMessageContaining("no WordPiece");
    assertThatThrownBy(() -> tokenizer("[PAD]\n[UNK]")).hasMessageContaining("no tokenizer.json");
    assertThatThrownBy(() -> tokenizer(JSON.replace("[CLS]", "<s>")))
        .hasMessageContaining("lacks the token [CLS]");
  }

  private static void assertPointsAlong(Embedding embedding, float... direction) {
    float length = (float) Math.hypot(direction[0], direction[1]);
    assertThat(embedding.vector())
        .containsExactly(new float[] {direction[0] / length, direction[1] / length}, within(1e-6f));
  }

  private static Model load(String graph, CompileOptions options) {
    return Ingot.compile(GraphParser.parse(graph), options).load();
  }

  private static WordPieceTokenizer tokenizer(String json) {
    return WordPieceTokenizer.read(new ByteArrayInputStream(json.getBytes(StandardCharsets.UTF_8)));
  }
}
