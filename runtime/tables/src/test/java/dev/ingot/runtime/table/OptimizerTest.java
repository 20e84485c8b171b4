package dev.ingot.runtime.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class OptimizerTest {
  private static final double[] GRADIENTS = {0.5, -2, 1e-7, 0, 3};

  static List<Optimizer> optimizers() {
    return List.of(
        Optimizer.sgd(0.1f, 0),
        Optimizer.sgd(0.1f, 0.9f),
        Optimizer.adaGrad(0.1f),
        Optimizer.adam(0.1f));
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void followsTheTextbook(Optimizer optimizer) {
    DenseState state = DenseStates.initial(new float[] {1}, optimizer);
    double w = 1;
    double m = 0;
    double v = 0;
    for (int t = 1; t <= GRADIENTS.length; t++) {
      double g = GRADIENTS[t - 1];
      if (optimizer instanceof Optimizer.Sgd sgd) {
        m = sgd.momentum() * m + g;
        w -= 0.1 * m;
      } else if (optimizer instanceof Optimizer.AdaGrad) {
        v += g * g;
        w -= 0.1 * g / (Math.sqrt(v) + 1e-10);
      } else {
        m = 0.9 * m + 0.1 * g;
        v = 0.999 * v + 0.001 * g * g;
        w -= 0.1 * m / (1 - Math.pow(0.9, t)) / (Math.sqrt(v / (1 - Math.pow(0.999, t))) + 1e-8);
      }
      state = DenseStates.descend(state, optimizer, new float[] {(float) g});
      assertThat((double) state.values()[0]).isCloseTo(w, within(1e-6));
    }
  }

  @ParameterizedTest
  @MethodSource("optimizers")
  void givesTheSameBitsInAnyRanges(Optimizer optimizer) {
    Random random = new Random(0);
    float[] gradients = new float[5000];
    IntStream.range(0, 5000).forEach(i -> gradients[i] = (float) random.nextGaussian());
    DenseState whole = DenseStates.initial(new float[5000], optimizer);
    DenseState cut = DenseStates.copy(whole);
    for (int step = 1; step <= 3; step++) {
      whole = DenseStates.descend(whole, optimizer, gradients);
      optimizer.update(step, cut.values(), gradients, cut.optimizerState(), 0, 7);
      optimizer.update(step, cut.values(), gradients, cut.optimizerState(), 7, 5000);
    }
    assertThat(new DenseState(cut.values(), cut.optimizerState(), 3)).isEqualTo(whole);
  }

  @Test
  void neverDecaysIntoSubnormalNumbers() {
    Optimizer adam = Optimizer.adam(1e-3f);
    DenseState state = DenseStates.initial(new float[1], adam);
    for (int step = 0; step < 2000; step++) {
      state = DenseStates.descend(state, adam, new float[] {step == 0 ? 1 : 0});
    }
    assertThat(state.optimizerState()[0][0]).matches(m -> m == 0 || m >= Float.MIN_NORMAL);
  }

  @Test
  void refusesRatesThatCannotTrain() {
    assertThatThrownBy(() -> Optimizer.adam(Float.NaN))
        .hasMessage("the learning rate must be a positive number, but is NaN");
    assertThatThrownBy(() -> Optimizer.sgd(1, 1))
        .hasMessage("the momentum must be at least 0 and below 1, but is 1.0");
  }
}
