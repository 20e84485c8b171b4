package dev.ingot.generation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EncoderDecoderTest {
  private static final Model ENCODER = TinyModels.load(TinyModels.ENCODER);
  private static final Model FIRST = TinyModels.load(TinyModels.FIRST_DECODER);
  private static final Model WITH_PAST = TinyModels.load(TinyModels.DECODER_WITH_PAST);
  private static final Model MERGED = TinyModels.load(TinyModels.MERGED_DECODER);

  private static final GenerationOptions TEN = GenerationOptions.defaults().withMaxNewTokens(10);
  private static final Prompt SOURCE = Prompt.ofTokens(4, 9, 30);
  private static final String STATES = "encoder_hidden_states";

  private final Tensor states =
      ENCODER
          .run(Map.of("input_ids", Tensor.of(new long[] {4, 9, 30}, 1, 3)))
          .get("last_hidden_state");

  @AfterAll
  static void close() {
    List.of(ENCODER, FIRST, WITH_PAST, MERGED).forEach(Model::close);
  }

  @Test
  void givesTheTokensOfPlainCallsInEachForm() {
    for (Generator form :
        List.of(
            Generator.of(FIRST),
            Generator.of(MERGED),
            Generator.of(WITH_PAST).withFirstDecoder(FIRST))) {
      assertThat(form.withEncoder(ENCODER).withStartToken(1).generate(SOURCE, TEN).tokens())
          .isEqualTo(expected(10, 1));
    }
  }

  @Test
  void givesTheDecoderAPromptThatNoEncoderReads() {
    Generator generator = Generator.of(MERGED).withStartToken(1);
    for (Prompt prompt : List.of(Prompt.ofTokens(7, 8), Prompt.ofTokens(1, 7, 8))) {
      assertThat(generator.generate(prompt.withInput(STATES, states), TEN).tokens())
          .isEqualTo(expected(10, 1, 7, 8));
    }
  }

  @Test
  void forcesAndSuppressesWhatTheConfigNames(@TempDir Path folder) throws IOException {
    List<Integer> free = expected(1, 1, 20);
    Files.writeString(
        folder.resolve("generation_config.json"),
        """
        {"decoder_start_token_id": 1, "forced_decoder_ids": [[1, 20], [2, null]],
         "suppress_tokens": %s}"""
            .formatted(free));
    List<Integer> tokens =
        Generator.of(MERGED).withEncoder(ENCODER).withConfig(folder).generate(SOURCE, TEN).tokens();
    assertThat(tokens.get(0)).isEqualTo(20);
    assertThat(tokens.subList(1, 10)).doesNotContainAnyElementsOf(free);
  }

  @Test
  void saysWhatIsMissing() {
    assertThatThrownBy(() -> Generator.of(MERGED).withEncoder(ENCODER).generate(SOURCE, TEN))
        .hasMessageContaining("decoder_start_token_id");
    assertThatThrownBy(() -> Generator.of(MERGED).generate(SOURCE, TEN))
        .hasMessageContainingAll(STATES, "needs its encoder");
    assertThatThrownBy(() -> Generator.of(MERGED).generate(SOURCE.withInput("x", states), TEN))
        .hasMessageStartingWith("there is no input x");
  }

  private List<Integer> expected(int count, int... target) {
    return TinyModels.greedy(FIRST, Map.of(STATES, states), target, count);
  }
}
