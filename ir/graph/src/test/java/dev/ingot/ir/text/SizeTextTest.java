package dev.ingot.ir.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.type.Dim;
import java.util.Map;
import java.util.Random;
import java.util.function.LongBinaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Sizes as text writes them: their normal form, and that it keeps their value. */
class SizeTextTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          (h - 1) / 2 + 1             | (h + 1) / 2
          ((h - 1) / 2) / 2 + 1       | (h + 3) / 4
          (4 * h + 6) / 2             | 2 * h + 3
          (2 * h + 1) / 4             | h / 2
          h * w * 384 / (12 * w * h)  | 32
          (h + 1) * (w + 2) / (h + 1) | w + 2
          w + h - w                   | h
          min(h, 9223372036854775807) | h
          max(h + 1, 1)               | h + 1
          max(h - min(h, 4), 0)       | h - min(h, 4)
          max(max(h - 1, 0) - 1, 0)   | max(h - 2, 0)
          min(5, min(h, 9))           | min(h, 5)
          max(h - 2 * (h / 2), 0)      | h - 2 * (h / 2)
          min(h / 2 - 2 * (h / 4), 1) | h / 2 - 2 * (h / 4)
          max(32 * ((h + 31) / 32), h) | 32 * ((h + 31) / 32)
          2 * ((h + 31) / 32)         | 2 * ((h + 31) / 32)
          """)
  void reachesOneNormalForm(String written, String normal) {
    assertThat(parse(written)).hasToString(normal);
  }

  @Test
  void agreesWithPlainArithmeticAndParsesBack() {
    Random random = new Random(1);
    for (int round = 0; round < 1000; round++) {
      Formula formula = formula(random, 4);
      assertThat(parse("max(0, " + formula.dim + ")")).isEqualTo(formula.dim.max(Dim.ZERO));
      for (long h : new long[] {0, 1, 2, 7, 32, 225}) {
        long w = random.nextInt(40);
        assertThat(formula.dim.substitute(Map.of("h", Dim.of(h), "w", Dim.of(w))).value())
            .as("%s at h = %d, w = %d", formula.dim, h, w)
            .isEqualTo(formula.plain.applyAsLong(h, w));
      }
    }
  }

  @Test
  void refusesOverflowAndEndlessGrowth() {
    assertThatThrownBy(() -> Dim.of(Long.MAX_VALUE).plus(1)).hasMessageContaining("64 bits");
    assertThatThrownBy(() -> parse("(h + w + 1)" + " * (h + w + 1)".repeat(40)))
        .hasMessageContaining("characters");
  }

  private record Formula(Dim dim, LongBinaryOperator plain) {}

  private static Formula formula(Random random, int depth) {
    long number = random.nextInt(1, 7);
    if (depth == 0) {
      return switch (random.nextInt(3)) {
        case 0 -> new Formula(Dim.symbol("h"), (h, w) -> h);
        case 1 -> new Formula(Dim.symbol("w"), (h, w) -> w);
        default -> new Formula(Dim.of(number), (h, w) -> number);
      };
    }
    Formula a = formula(random, depth - 1);
    Formula b = formula(random, random.nextInt(Math.min(depth, 2)));
    return switch (random.nextInt(7)) {
      case 0 -> combine(a.dim.plus(b.dim), a, b, Long::sum);
      case 1 -> combine(a.dim.minus(b.dim), a, b, (x, y) -> x - y);
      case 2 -> combine(a.dim.times(b.dim), a, b, (x, y) -> x * y);
      case 3 -> combine(a.dim.min(b.dim), a, b, Math::min);
      case 4 -> combine(a.dim.max(b.dim), a, b, Math::max);
      default -> combine(a.dim.floorDiv(number), a, b, (x, y) -> Math.floorDiv(x, number));
    };
  }

  private static Formula combine(Dim dim, Formula a, Formula b, LongBinaryOperator operator) {
    return new Formula(
        dim, (h, w) -> operator.applyAsLong(a.plain.applyAsLong(h, w), b.plain.applyAsLong(h, w)));
  }

  private static Dim parse(String size) {
    return GraphParser.parse("graph g(a: f32[h, w], b: f32[" + size + "]) -> (b) {}")
        .outputs()
        .get(0)
        .type()
        .size(0);
  }
}
