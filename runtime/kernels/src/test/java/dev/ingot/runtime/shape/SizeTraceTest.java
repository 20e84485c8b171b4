package dev.ingot.runtime.shape;

import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.tensor.Tensor;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Which sizes from 0 to 12 the guards admit, after some questions about a size that is 6. */
class SizeTraceTest {
  @Test
  void arithmeticAloneAdmitsAllButEmptyAndBroadcastingAxes() {
    assertThat(admitted(n -> n.times(n).plus(n).floorDiv(SymInt.of(4))))
        .containsExactly(2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
  }

  @Test
  void aComparisonAdmitsTheSizesWithItsOutcome() {
    assertThat(admitted(n -> n.times(2).isLessThan(15))).containsExactly(2, 3, 4, 5, 6, 7);
    assertThat(admitted(n -> n.exceeds(4))).containsExactly(5, 6, 7, 8, 9, 10, 11, 12);
    assertThat(admitted(n -> n.is(9))).containsExactly(2, 3, 4, 5, 6, 7, 8, 10, 11, 12);
    assertThat(admitted(n -> n.is(n.min(SymInt.of(7))))).containsExactly(2, 3, 4, 5, 6, 7);
  }

  @Test
  void readingAValuePinsOnlyThatValue() {
    assertThat(admitted(n -> Dims.symbolic(3, n).product())).containsExactly(6);
    assertThat(admitted(n -> n.floorDiv(SymInt.of(4)).longValue())).containsExactly(4, 5, 6, 7);
  }

  @Test
  void aDecisionAdmitsTheSizesWithItsOutcome() {
    assertThat(admitted(n -> Dims.symbolic(n).decide(sizes -> Long.bitCount(sizes.get(0)))))
        .containsExactly(3, 5, 6, 9, 10, 12);
  }

  @Test
  void refusesASizeThatWouldDivideByZero() {
    assertThat(admitted(n -> SymInt.ONE.floorDiv(n.minus(SymInt.of(4)))))
        .contains(5)
        .doesNotContain(4);
  }

  @Test
  void saturatesAProductThatOverflows() {
    assertThat(SymInt.of(1L << 40).times(1L << 40).longValue()).isEqualTo(Long.MAX_VALUE);
    assertThat(SymInt.of(1L << 40).times(-1L << 40).longValue()).isEqualTo(Long.MIN_VALUE);
  }

  private static long[] admitted(Consumer<SymInt> planner) {
    SizeTrace trace = new SizeTrace();
    planner.accept(trace.symbol(0, 0, 6));
    Guards guards = trace.guards();
    return LongStream.rangeClosed(0, 12)
        .filter(size -> guards.evaluate(new Tensor[] {Tensor.zeros(U8, size)}).isPresent())
        .toArray();
  }
}
