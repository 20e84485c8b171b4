package dev.ingot.ir.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StridedViewTest {
  private static final Dim N = Dim.symbol("n");
  private static final Dim TWO = Dim.of(2);
  private static final Dim FOUR = Dim.of(4);

  @Test
  void aReversedSliceOfATranspositionNamesItsElements() {
    StridedView<Long> view =
        rowMajor(SizeArithmetic.NUMBERS, List.of(2L, 3L))
            .picked(List.of(1, 0))
            .sliced(0, 2L, 2L, -2L);
    assertThat(elements(view)).containsExactly(2L, 5L, 0L, 3L);
    assertThat(view.isDenseFrom(1)).isFalse();
  }

  @Test
  void anExpansionRepeatsElements() {
    StridedView<Long> column = rowMajor(SizeArithmetic.NUMBERS, List.of(2L, 1L));
    assertThat(elements(column.expanded(List.of(2L, 2L, 2L))))
        .containsExactly(0L, 0L, 1L, 1L, 0L, 0L, 1L, 1L);
  }

  @Test
  void reshapesExactlyWhereSomeStridesGiveTheSameElements() {
    Random random = new Random(1);
    int reshaped = 0;
    for (int round = 0; round < 2000; round++) {
      StridedView<Long> view = randomView(random);
      List<Long> elements = elements(view);
      List<Long> target = randomFactors(random, elements.size());
      Optional<List<Long>> expected =
          Optional.of(elements(fitted(elements, target))).filter(elements::equals);
      assertThat(view.reshaped(target).map(StridedViewTest::elements))
          .as("%s as %s", view, target)
          .isEqualTo(expected);
      reshaped += expected.isPresent() ? 1 : 0;
    }
    assertThat(reshaped).as("both outcomes are common").isBetween(200, 1800);
  }

  @Test
  void reshapesSymbolicSizesOnlyWithAProof() {
    StridedView<Dim> transposed =
        rowMajor(SizeArithmetic.symbolic(), List.of(N, FOUR)).picked(List.of(1, 0));
    assertThat(transposed.reshaped(List.of(TWO, TWO, N)).orElseThrow().strides())
        .containsExactly(TWO, Dim.ONE, FOUR);
    assertThat(transposed.reshaped(List.of(N, FOUR))).isEmpty();
    assertThat(transposed.reshaped(List.of(FOUR, N.floorDiv(2), TWO))).isEmpty();
  }

  @Test
  void aDenseViewTakesAnyShapeWithoutAProof() {
    StridedView<Dim> vector = rowMajor(SizeArithmetic.symbolic(), List.of(N));
    assertThat(vector.reshaped(List.of(N.floorDiv(2), TWO)).orElseThrow().strides())
        .containsExactly(TWO, Dim.ONE);
    assertThat(vector.reshaped(List.of())).isPresent();
  }

  private static <S> StridedView<S> rowMajor(SizeArithmetic<S> arithmetic, List<S> shape) {
    return StridedView.dense(arithmetic, shape, Lists.range(0, shape.size()));
  }

  private static StridedView<Long> randomView(Random random) {
    List<Long> shape = randomFactors(random, 48);
    List<Integer> order = new ArrayList<>(Lists.range(0, shape.size()));
    Collections.shuffle(order, random);
    StridedView<Long> dense = StridedView.dense(SizeArithmetic.NUMBERS, shape, order);
    int axis = random.nextInt(shape.size());
    long size = shape.get(axis);
    return switch (random.nextInt(4)) {
      case 0 -> dense.sliced(axis, size - 1, size, -1L);
      case 1 -> dense.sliced(axis, 0L, (size + 1) / 2, 2L);
      case 2 -> dense.sliced(axis, 0L, 1L, 1L).expanded(shape);
      default -> dense;
    };
  }

  private static List<Long> randomFactors(Random random, long product) {
    List<Long> factors = new ArrayList<>();
    for (long rest = product; rest > 1 || factors.isEmpty(); ) {
      long factor = 1 + random.nextLong(rest);
      if (rest % factor == 0) {
        factors.add(factor);
        rest /= factor;
      }
    }
    return factors;
  }

  /** Returns the only view of a shape that agrees with the elements next to the first. */
  private static StridedView<Long> fitted(List<Long> elements, List<Long> shape) {
    long first = elements.get(0);
    List<Long> strides =
        rowMajor(SizeArithmetic.NUMBERS, shape).strides().stream()
            .map(step -> elements.get(step.intValue() % elements.size()) - first)
            .toList();
    return new StridedView<>(SizeArithmetic.NUMBERS, first, shape, strides);
  }

  /** Lists where the view's elements lie, in row-major order. */
  private static List<Long> elements(StridedView<Long> view) {
    List<Long> elements = List.of(view.offset());
    for (int axis = 0; axis < view.rank(); axis++) {
      List<Long> longer = new ArrayList<>();
      for (long start : elements) {
        for (long i = 0; i < view.shape().get(axis); i++) {
          longer.add(start + i * view.strides().get(axis));
        }
      }
      elements = longer;
    }
    return elements;
  }
}
