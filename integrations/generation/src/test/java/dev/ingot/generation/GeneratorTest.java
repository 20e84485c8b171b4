package dev.ingot.generation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GeneratorTest {
  private static final Model CACHED = TinyModels.load(TinyModels.DECODER);
  private static final Model PLAIN = TinyModels.load(TinyModels.DECODER_WITHOUT_CACHE);
  private static final GenerationOptions TWELVE = GenerationOptions.defaults().withMaxNewTokens(12);
  private static final Prompt PROMPT = Prompt.ofTokens(tokens(5));
  private static final List<Integer> EXPECTED = TinyModels.greedy(PLAIN, Map.of(), tokens(5), 12);

  private final Generator generator = Generator.of(CACHED);

  @TempDir Path folder;

  @AfterAll
  static void close() {
    CACHED.close();
    PLAIN.close();
  }

  /** The cache grows at 256 positions, and a prompt is cut at 512. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 250, 530})
  void givesTheTokensOfPlainCalls(int length) throws IOException {
    Files.writeString(folder.resolve("config.json"), "{}");
    List<Integer> expected = TinyModels.greedy(PLAIN, Map.of(), tokens(length), 12);
    assertThat(expected.stream().distinct()).hasSizeGreaterThan(3);
    assertThat(generator.withConfig(folder).generate(Prompt.ofTokens(tokens(length)), TWELVE))
        .isEqualTo(new Completion(expected, "", StopReason.MAX_NEW_TOKENS, length));
  }

  @Test
  void readsAllTokensAgainForAModelWithoutACache() {
    assertThat(Generator.of(PLAIN).generate(PROMPT, TWELVE).tokens()).isEqualTo(EXPECTED);
  }

  @Test
  void splitsAPromptOnlyIfTheConfigRulesOutScalingByLength() throws IOException {
    Prompt prompt = Prompt.ofTokens(tokens(530));
    try (Model cached = TinyModels.load(TinyModels.scaledBeyond(520, TinyModels.DECODER));
        Model plain =
            TinyModels.load(TinyModels.scaledBeyond(520, TinyModels.DECODER_WITHOUT_CACHE))) {
      List<Integer> expected = TinyModels.greedy(plain, Map.of(), tokens(530), 12);
      Generator bare = Generator.of(cached);
      assertThat(bare.generate(prompt, TWELVE).tokens()).isEqualTo(expected);
      Files.writeString(folder.resolve("generation_config.json"), "{}");
      assertThat(bare.withConfig(folder).generate(prompt, TWELVE).tokens()).isEqualTo(expected);
      Path config = folder.resolve("config.json");
      Files.writeString(config, "{\"rope_scaling\": {\"type\": \"longrope\"}}");
      assertThat(bare.withConfig(folder).generate(prompt, TWELVE).tokens()).isEqualTo(expected);
      // Only a config that is untrue of the model makes the split visible.
      Files.writeString(config, "{}");
      assertThat(bare.withConfig(folder).generate(prompt, TWELVE).tokens()).isNotEqualTo(expected);
    }
  }

  @Test
  void servesSeveralThreads() {
    assertThat(IntStream.range(0, 8).parallel().mapToObj(i -> generator.generate(PROMPT, TWELVE)))
        .allMatch(completion -> completion.tokens().equals(EXPECTED));
  }

  @Test
  void samplesTheSameForASeed() {
    GenerationOptions warm = TWELVE.withTemperature(2);
    Completion first = generator.generate(PROMPT, warm.withSeed(1));
    assertThat(generator.generate(PROMPT, warm.withSeed(1))).isEqualTo(first);
    assertThat(generator.generate(PROMPT, warm.withSeed(2))).isNotEqualTo(first);
  }

  @Test
  void endsAtTheTokensOfTheGenerationConfig() throws IOException {
    int end = EXPECTED.get(3);
    Files.writeString(folder.resolve("config.json"), "{\"eos_token_id\": " + EXPECTED.get(0) + "}");
    Files.writeString(
        folder.resolve("generation_config.json"),
        "\uFEFF{\"do_sample\": true,\r\n\"eos_token_id\": [99, " + end + "]}");
    Generator configured = generator.withFolder(folder);
    assertThat(configured.generate(PROMPT, TWELVE))
        .isEqualTo(
            new Completion(
                EXPECTED.subList(0, EXPECTED.indexOf(end) + 1), "", StopReason.END_TOKEN, 5));
    assertThat(configured.generate(PROMPT, TWELVE.withEndTokens()).tokens()).isEqualTo(EXPECTED);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"eos_token_id": "end"}          | eos_token_id must be a token or a list of them, but is "end"
          {"n_positions": 1.5}             | n_positions must be a whole number
          {"forced_decoder_ids": [[1]]}    | forced_decoder_ids must be pairs
          [1]                              | expected a JSON object
          {"a":                            | this is no JSON: End of input at line 1
          """)
  void namesTheFaultOfAConfig(String json, String fault) throws IOException {
    Files.writeString(folder.resolve("config.json"), json);
    assertThatThrownBy(() -> generator.withConfig(folder))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("config.json: " + fault);
  }

  @Test
  void keepsToAStatedContext() {
    assertThat(generator.withContextLength(7).generate(PROMPT, TWELVE))
        .isEqualTo(new Completion(EXPECTED.subList(0, 3), "", StopReason.CONTEXT_FULL, 5));
    assertThatThrownBy(() -> generator.withContextLength(4).generate(PROMPT, TWELVE))
        .hasMessage("the prompt has 5 tokens, but the model's context holds 4");
  }

  @Test
  void findsTheEndOfAContextThatNobodyStated() {
    Completion full = generator.generate(Prompt.ofTokens(tokens(TinyModels.POSITIONS - 2)), TWELVE);
    assertThat(full.tokens()).hasSize(3);
    assertThat(full.stopReason()).isEqualTo(StopReason.CONTEXT_FULL);
    assertThatThrownBy(() -> generator.generate(Prompt.ofTokens(tokens(601)), TWELVE))
        .hasMessageStartingWith("the model refuses 601 tokens, which may be more than its context");
  }

  @Test
  void refusesPromptsThatTheModelCannotTake() {
    assertThatThrownBy(() -> generator.generate(Prompt.ofTokens(1, 32), TWELVE))
        .hasMessage("token 2 of the prompt is 32, but the model's ids go from 0 to 31");
    assertThatThrownBy(() -> generator.generate(Prompt.ofTokens(-1), TWELVE))
        .hasMessageStartingWith("token 1 of the prompt is -1");
    assertThatThrownBy(() -> generator.generate(Prompt.ofTokens(), TWELVE))
        .hasMessage("the prompt has no tokens");
    assertThatThrownBy(() -> generator.generate(Prompt.ofText("Once"), TWELVE))
        .hasMessage("a prompt of text needs the model's tokenizer.json");
  }

  @Test
  void keepsWhatCameBeforeItWasCancelled() {
    try (TokenStream stream = generator.stream(PROMPT, TWELVE)) {
      stream.next();
      stream.next();
      stream.cancel();
      assertThat(stream.finish())
          .isEqualTo(new Completion(EXPECTED.subList(0, 2), "", StopReason.CANCELLED, 5));
    }
  }

  @Test
  void endsWhenItsThreadIsInterrupted() {
    try (TokenStream stream = generator.stream(PROMPT, TWELVE)) {
      stream.next();
      Thread.currentThread().interrupt();
      assertThatThrownBy(stream::finish).isInstanceOf(CancellationException.class);
      assertThat(Thread.interrupted()).isTrue();
      assertThat(stream.finish().stopReason()).isEqualTo(StopReason.CANCELLED);
    }
  }

  private static int[] tokens(int count) {
    return IntStream.range(0, count).map(i -> (7 * i + 3) % TinyModels.VOCABULARY).toArray();
  }
}
