package dev.ingot.executor.train.update;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.work.JobThreads;
import dev.ingot.runtime.table.Optimizer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class OptimizerStateTest {
  private static final int SIZE = 5000;

  /** Each element gets one gradient, with which AdaGrad moves it by exactly the learning rate. */
  @Test
  void losesNoGradientFromItsSumsWhenThreadsRace() {
    float[][] squares = new float[1][SIZE];
    float[] values = new float[SIZE];
    OptimizerState state = new OptimizerState.OnHeap(Optimizer.adaGrad(1), squares);
    JobThreads.map(
        4,
        List.of(0, 1, 2, 3),
        (thread, cancellation) -> {
          float[] gradients = new float[SIZE];
          for (int step = 0; step < SIZE / 4; step++) {
            Arrays.fill(gradients, 0);
            gradients[4 * step + thread] = 1;
            state.update(step + 1, values, gradients);
          }
          return thread;
        });
    assertThat(squares[0]).containsOnly(1);
    assertThat(values).containsOnly(-1);
  }
}
