package dev.ingot.compiler.quantize;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.tensor.Tensor;
import org.junit.jupiter.api.Test;

class OutputErrorTest {
  @Test
  void hasNoFiguresOnceASampleChangesTheShape() {
    Tensor two = Tensor.of(new float[] {1, 2}, 2);
    Tensor three = Tensor.of(new float[] {1, 2, 3}, 3);
    OutputError none = OutputError.of("y", two, two);
    assertThat(none.worst(OutputError.of("y", two, three)).cosine()).isNaN();
    assertThat(OutputError.of("y", three, two).worst(none).toString())
        .startsWith("y: cannot be measured");
  }

  @Test
  void countsTheStringsThatStayTheSame() {
    Tensor expected = Tensor.of(new String[] {"a", "b", "c", "d"}, 4);
    Tensor actual = Tensor.of(new String[] {"a", "b", "c", "a"}, 4);
    assertThat(OutputError.of("y", expected, actual)).isEqualTo(new OutputError("y", 0.75, 1, 1));
  }

  @Test
  void leavesOutAnInfinityThatBothHave() {
    Tensor expected = Tensor.of(new float[] {Float.NEGATIVE_INFINITY, 2}, 2);
    Tensor actual = Tensor.of(new float[] {Float.NEGATIVE_INFINITY, 3}, 2);
    assertThat(OutputError.of("y", expected, actual)).isEqualTo(new OutputError("y", 1, 1, 2));
  }
}
