package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.program.Program;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An argmax or a top-k that skips blocks gives the positions of a stable sort. */
class BlockSearchTest {
  private static final float[] SPECIALS = {
    Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, 0f, -0f, Float.MIN_VALUE
  };

  private static final int ROWS = 12;

  private final Random random = new Random(1);

  @ParameterizedTest
  @CsvSource({
    "128, 1, true",
    "191, 1, false",
    "1000, 1, true",
    "1000, 7, true",
    "1000, 7, false",
    "2560, 20, true",
    "2561, 20, false"
  })
  void findsWhatAFullSortDoes(int length, int count, boolean descending) {
    Tensor x = Tensor.zeros(ElementType.F32, 2, ROWS, length);
    for (int i = 0; i < x.elementCount(); i++) {
      x.setDouble(i, element(i / length % ROWS));
    }
    Program program =
        Machine.record(
            List.of(x),
            k -> k.output(k.argSort(k.input(0).transposed(0, 2, 1), 1, count, descending).as("y")));
    byte[] weights = ModelLoader.weights(List.of());
    Tensor expected = new Oracle(List.of(x), weights).outputs(program).get(0);
    for (Machine machine : Machine.each()) {
      Run run = machine.run(program, List.of(x), weights);
      assertThat(run.kinds()).containsSubsequence("reduce", "arg_sort");
      assertThat(run.result()).isEqualTo(expected);
    }
  }

  /** Odd rows are full of ties, and later rows have ever more special values. */
  private double element(int row) {
    if (random.nextInt(1 << ROWS) < (1 << row) - 1) {
      return SPECIALS[random.nextInt(SPECIALS.length)];
    }
    return row % 2 == 0 ? random.nextGaussian() : Math.rint(random.nextGaussian() / 2);
  }
}
