package dev.ingot.generation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenSamplerTest {
  private static final int DRAWS = 40_000;

  /** The probabilities are 0.1, 0.4, 0, 0.2 and 0.3. */
  private static final float[] LOGITS = {0, log(4), Float.NEGATIVE_INFINITY, log(2), log(3)};

  @ParameterizedTest
  @CsvSource({
    "1, 9, 1, 1 4 0 2 3",
    "0.5, 9, 1, 1 16 0 4 9",
    "0, 9, 1, 0 1 0 0 0",
    "1, 3, 1, 0 4 0 2 3",
    "1, 9, 0.65, 0 4 0 0 3",
    "1, 9, 0.75, 0 4 0 2 3",
    "1, 9, 0.01, 0 1 0 0 0",
    "1, 3, 0.75, 0 4 0 0 3",
    "0.5, 9, 0.5, 0 1 0 0 0"
  })
  void drawsInProportion(double temperature, int topK, double topP, String odds) {
    GenerationOptions options =
        GenerationOptions.defaults().withTemperature(temperature).withTopK(topK).withTopP(topP);
    TokenSampler sampler = new TokenSampler(options.withSeed(1));
    double[] counts = new double[LOGITS.length];
    for (int i = 0; i < DRAWS; i++) {
      counts[sampler.pick(LOGITS)]++;
    }
    int[] weights = Stream.of(odds.split(" ")).mapToInt(Integer::parseInt).toArray();
    double total = Stream.of(odds.split(" ")).mapToInt(Integer::parseInt).sum();
    for (int token = 0; token < counts.length; token++) {
      assertThat(counts[token] / DRAWS)
          .isCloseTo(weights[token] / total, within(weights[token] == 0 ? 0 : 0.01));
    }
  }

  @Test
  void takesTheFirstOfEqualLogits() {
    float[] logits = {1, 5, 5, 5};
    assertThat(new TokenSampler(GenerationOptions.defaults()).pick(logits)).isEqualTo(1);
    TokenSampler two = new TokenSampler(GenerationOptions.defaults().withTopK(2).withSeed(1));
    assertThat(Stream.generate(() -> two.pick(logits)).limit(100)).containsOnly(1, 2);
  }

  @Test
  void refusesNanInPlaceOfInventingAToken() {
    TokenSampler sampler = new TokenSampler(GenerationOptions.defaults());
    assertThatThrownBy(() -> sampler.pick(new float[] {1, Float.NaN}))
        .hasMessage("the model gave NaN as the logit of token 1");
  }

  private static float log(int x) {
    return (float) Math.log(x);
  }
}
