package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.Optional;

/**
 * The inverse trigonometric functions and the hyperbolic ones. They are too rare for each back end
 * to implement, so unlike a {@link Unary} op they are no post-ops, and run by their evaluation.
 */
public enum Trigonometry implements Op {
  ASIN,
  ACOS,
  ATAN,
  SINH,
  COSH,
  ASINH,
  ACOSH,
  ATANH;

  /** From here on, adding 1 to a square changes nothing, and the square may overflow. */
  private static final double LARGE = 1e9;

  @Override
  public Signature signature() {
    return Signature.of(1);
  }

  @Override
  public TensorType infer(Inference in) {
    return in.expectFloats();
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    return in.fromDoubles(i -> apply(x.getDouble(i)));
  }

  private double apply(double x) {
    double size = Math.abs(x);
    return switch (this) {
      case ASIN -> Math.asin(x);
      case ACOS -> Math.acos(x);
      case ATAN -> Math.atan(x);
      case SINH -> Math.sinh(x);
      case COSH -> Math.cosh(x);
      case ASINH ->
          Math.copySign(
              size > LARGE
                  ? Math.log(size) + Math.log(2)
                  : Math.log1p(size + x * x / (1 + Math.sqrt(1 + x * x))),
              x);
      case ACOSH ->
          x > LARGE
              ? Math.log(x) + Math.log(2)
              : Math.log1p(x - 1 + Math.sqrt(x - 1) * Math.sqrt(x + 1));
      case ATANH -> Math.copySign(Math.log1p(2 * size / (1 - size)) / 2, x);
    };
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula square = in.operand(0).squared();
    Formula g = in.gradient();
    return Optional.of(
        switch (this) {
          case ASIN -> g.over(square.from(1).then(Unary.SQRT));
          case ACOS -> g.over(square.from(1).then(Unary.SQRT)).then(Unary.NEG);
          case ATAN -> g.over(square.plus(1));
          case SINH -> g.times(in.operand(0).then(COSH));
          case COSH -> g.times(in.operand(0).then(SINH));
          case ASINH -> g.over(square.plus(1).then(Unary.SQRT));
          case ACOSH -> g.over(square.plus(-1).then(Unary.SQRT));
          case ATANH -> g.over(square.from(1));
        });
  }
}
