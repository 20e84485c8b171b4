package dev.ingot.runtime;

import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Formula;
import dev.ingot.runtime.program.PostOp;
import java.util.stream.IntStream;

/** The pointwise functions in doubles, for the {@link Oracle}. */
final class Formulas {
  private Formulas() {}

  static double unary(PostOp.Apply apply, double x) {
    return switch (apply.function()) {
      case RELU -> Math.max(0, x);
      case LEAKY_RELU -> x < 0 ? apply.alpha() * x : x;
      case TANH -> Math.tanh(x);
      case HARDSWISH -> x * Math.max(0, Math.min(6, x + 3)) / 6;
      case GELU -> x * normalDistribution(x);
      case SILU -> x / (1 + Math.exp(-x));
      case SIGMOID -> 1 / (1 + Math.exp(-x));
      case SIN -> Math.sin(x);
      case CLIP -> Math.min(apply.beta(), Math.max(apply.alpha(), x));
      case EXP -> Math.exp(x);
      case ABS -> Math.abs(x);
      case NEG -> -x;
      case NOT -> 1 - x;
      default -> throw new UnsupportedOperationException(apply.toString());
    };
  }

  static double evaluate(Formula formula, double x) {
    if (formula instanceof Formula.Apply apply) {
      return unary(apply.function(), evaluate(apply.operand(), x));
    }
    if (formula instanceof Formula.Combine both) {
      return binary(both.function(), evaluate(both.left(), x), evaluate(both.right(), x));
    }
    return formula instanceof Formula.Constant constant ? constant.value() : x;
  }

  /** Integrates the density by the midpoint rule. */
  private static double normalDistribution(double x) {
    double step = Math.max(-6, Math.min(6, x)) / 200;
    return 0.5
        + IntStream.range(0, 200)
                .mapToDouble(i -> Math.exp(-Math.pow((i + 0.5) * step, 2) / 2))
                .sum()
            * step
            / Math.sqrt(2 * Math.PI);
  }

  static double binary(Binary f, double a, double b) {
    return switch (f) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / b;
      case MAX -> Math.max(a, b);
      case MIN -> Math.min(a, b);
      case PRELU -> a < 0 ? a * b : a;
      case GATE -> b <= 0 ? 0 : a;
      case LESS -> a < b ? 1 : 0;
      case LESS_OR_EQUAL -> a <= b ? 1 : 0;
      case GREATER -> a > b ? 1 : 0;
      case GREATER_OR_EQUAL -> a >= b ? 1 : 0;
      case EQUAL -> a == b ? 1 : 0;
      default -> throw new UnsupportedOperationException(f.toString());
    };
  }
}
