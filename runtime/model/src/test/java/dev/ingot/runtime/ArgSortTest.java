package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.program.Program;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An argmax or a top-k in JIT kernels gives the positions of a stable sort. */
class ArgSortTest {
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
    Tensor x = rows(2, length);
    Program program =
        Machine.record(
            List.of(x),
            k -> k.output(k.argSort(k.input(0).transposed(0, 2, 1), 1, count, descending).as("y")));
    check(program, x, "reduce", "arg_sort");
  }

  @ParameterizedTest
  @CsvSource({
    "2, 21, 2",
    "1, 16, 1",
    "1, 37, 1",
    "3, 700, 1",
    "5, 101, 0",
    "1, 4500, 1",
    "9, 127, 2"
  })
  void findsTheFirstLargestOfManyLinesAtOnce(int batch, int length, int axis) {
    Tensor x = rows(batch, length);
    Program program =
        Machine.record(List.of(x), k -> k.output(k.argSort(k.input(0), axis, 1, true).as("y")));
    check(program, x, "arg_sort", "pointwise");
  }

  private static void check(Program program, Tensor x, String... steps) {
    byte[] weights = ModelLoader.weights(List.of());
    Tensor expected = new Oracle(List.of(x), weights).outputs(program).get(0);
    for (Machine machine : Machine.each()) {
      Run run = machine.run(program, List.of(x), weights);
      assertThat(run.kinds()).containsSubsequence(steps);
      assertThat(run.result()).isEqualTo(expected);
    }
  }

  private Tensor rows(int batch, int length) {
    Tensor x = Tensor.zeros(ElementType.F32, batch, ROWS, length);
    for (int i = 0; i < x.elementCount(); i++) {
      x.setDouble(i, element(i / length % ROWS));
    }
    return x;
  }

  /** Odd rows are full of ties, and later rows have ever more special values. */
  private double element(int row) {
    if (random.nextInt(1 << ROWS) < (1 << row) - 1) {
      return SPECIALS[random.nextInt(SPECIALS.length)];
    }
    return row % 2 == 0 ? random.nextGaussian() : Math.rint(random.nextGaussian() / 2);
  }
}
