package dev.ingot.langchain4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.RefusedValueException;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.output.Response;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IngotEmbeddingModelTest {
  /** A token's vector is its id and 1 more than its mask, so padding that counted would show. */
  private static final String ENCODER =
      """
      graph encoder(input_ids: i64[n, m], attention_mask: i64[n, m]) -> (y) {
        ids = reshape(cast(input_ids, type="f32"), shape=[n, m, 1])
        mask = reshape(cast(attention_mask, type="f32"), shape=[n, m, 1])
        y = concat(ids, add(mask, 1), axis=2)
      }""";

  private final WordPieceTokenizer tokenizer = TokenizerFiles.read(TokenizerFiles.BERT);

  @TempDir Path folder;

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

  /** The ids of the text are 1, 7, 4 and 2. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false | 1  | 2
          "pooling_mode_mean_tokens": true, "include_prompt": true          | 14 | 8
          "pooling_mode_max_tokens": true                                   | 7  | 2
          "pooling_mode_weightedmean_tokens": true                          | 35 | 20
          "pooling_mode": "lasttoken"                                       | 2  | 2
          """)
  void poolsAsSentenceTransformersDoes(String config, float first, float second)
      throws IOException {
    save("tokenizer.json", TokenizerFiles.BERT);
    save("1_Pooling/config.json", "{" + config + "}");
    try (Model encoder = load(ENCODER, CompileOptions.defaults())) {
      WordPieceTokenizer saved = WordPieceTokenizer.read(folder.resolve("tokenizer.json"));
      assertPointsAlong(
          new IngotEmbeddingModel(encoder, saved).embed("猫 ca").content(), first, second);
    }
  }

  @Test
  void preparesATextAsSentenceTransformersDoes() throws IOException {
    save("tokenizer.json", TokenizerFiles.BPE);
    save("sentence_bert_config.json", "{\"do_lower_case\": true}");
    try (Model encoder = load(ENCODER, CompileOptions.defaults())) {
      IngotEmbeddingModel model = new IngotEmbeddingModel(encoder, WordPieceTokenizer.read(folder));
      assertPointsAlong(model.embed(" AB ").content(), 3, 2);
      assertThat(model.embed("unknown").content().vector()).containsExactly(0, 0);
    }
  }

  @Test
  void putsTheDefaultPromptBeforeEachText() throws IOException {
    save("tokenizer.json", TokenizerFiles.BERT);
    save(
        "config_sentence_transformers.json",
        """
        {"prompts": {"query": "猫 ", "document": "$ "}, "default_prompt_name": "query"}""");
    try (Model encoder = load(ENCODER, CompileOptions.defaults())) {
      IngotEmbeddingModel model = new IngotEmbeddingModel(encoder, WordPieceTokenizer.read(folder));
      assertPointsAlong(model.embed("ca").content(), 14, 8);
      save("1_Pooling/config.json", "{\"pooling_mode\": \"mean\", \"include_prompt\": false}");
      assertThatThrownBy(() -> new IngotEmbeddingModel(encoder, WordPieceTokenizer.read(folder)))
          .hasMessageContainingAll("config.json", "prompt");
    }
  }

  @Test
  void refusesToLeaveOutAModuleUnlessItIsToldHowToPool() throws IOException {
    save("tokenizer.json", TokenizerFiles.BERT);
    save(
        "modules.json",
        "[{\"path\": \"2_Dense\", \"type\": \"sentence_transformers.models.Dense\"}]");
    WordPieceTokenizer saved = WordPieceTokenizer.read(folder.resolve("tokenizer.json"));
    try (Model encoder = load(ENCODER, CompileOptions.defaults())) {
      assertThatThrownBy(() -> new IngotEmbeddingModel(encoder, saved))
          .hasMessageContainingAll("modules.json", "Dense");
      assertPointsAlong(
          new IngotEmbeddingModel(encoder, saved, IngotEmbeddingModel.Pooling.CLS)
              .embed("ca")
              .content(),
          1,
          2);
    }
  }

  /** BERT slices its table of positions, RoBERTa indexes it, and others have none. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          add(ids, slice(positions, axis=0, size=min(m, 530)))        | 530
          add(ids, gather(positions, cum_sum(attention_mask, axis=1), axis=0)) | 529
          abs(ids)                                                    | 602
          """)
  void cutsATextOnlyAtWhatTheEncoderTakes(String placed, int tokens) {
    String graph =
        ENCODER.replace(
            "y = concat(ids", "param positions: f32[530, 1] = zeros\ny = concat(" + placed);
    try (Model encoder = load(graph, CompileOptions.defaults())) {
      Response<Embedding> response =
          new IngotEmbeddingModel(encoder, tokenizer).embed("ca ".repeat(600));
      assertThat(response.tokenUsage().inputTokenCount()).isEqualTo(tokens - 2);
      assertPointsAlong(response.content(), 1 + 4 * (tokens - 2) + 2, 2 * tokens);
    }
  }

  @Test
  void doesNotTakeAnUnknownIdForTheEndOfItsPositions() {
    String graph =
        ENCODER.replace(
            "y = concat(ids",
            "param words: f32[5, 1] = zeros\ny = concat(gather(words, input_ids, axis=0)");
    try (Model encoder = load(graph, CompileOptions.defaults())) {
      assertThatThrownBy(() -> new IngotEmbeddingModel(encoder, tokenizer).embed("ca ca ca 猫"))
          .isInstanceOf(RefusedValueException.class);
    }
  }

  @Test
  void refusesOtherEncoders() {
    try (Model other =
        load("graph g(x: f32[n]) -> (y) { y = relu(x) }", CompileOptions.defaults())) {
      assertThatThrownBy(() -> new IngotEmbeddingModel(other, tokenizer))
          .hasMessageContaining("but got [x: f32[n]]");
    }
  }

  private static void assertPointsAlong(Embedding embedding, float... direction) {
    float length = (float) Math.hypot(direction[0], direction[1]);
    assertThat(embedding.vector())
        .containsExactly(new float[] {direction[0] / length, direction[1] / length}, within(1e-6f));
  }

  private static Model load(String graph, CompileOptions options) {
    return Ingot.compile(GraphParser.parse(graph), options).load();
  }

  private void save(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    Files.writeString(folder.resolve(name), text);
  }
}
