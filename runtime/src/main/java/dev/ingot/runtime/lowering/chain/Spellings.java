package dev.ingot.runtime.lowering.chain;

import dev.ingot.runtime.dnnl.Algorithm;
import dev.ingot.runtime.dnnl.Fused;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Unary;
import java.util.Optional;
import java.util.Set;

/** How oneDNN spells the links that it has, on floats. */
final class Spellings {
  /** The exponents that oneDNN computes without a call to {@code powf} for each element. */
  private static final Set<Float> CHEAP_EXPONENTS = Set.of(-1f, 0.5f, 1f, 2f);

  private Spellings() {}

  /** Spells a link that needs no operand at run time. */
  static Optional<Fused.Eltwise> eltwise(Link link, Emitter emitter) {
    if (link instanceof Link.Affine affine) {
      return of(Algorithm.LINEAR, affine.scale(), affine.shift());
    }
    if (link instanceof Link.Apply apply) {
      return eltwise(apply.function(), apply.alpha(), apply.beta());
    }
    if (!(link instanceof Link.Combine combine)
        || combine.reversed() != (combine.function() == Binary.DIV)) {
      return Optional.empty();
    }
    return switch (combine.function()) {
      case DIV ->
          emitter.scalar(combine.other()).flatMap(dividend -> of(Algorithm.POW, dividend, -1));
      case POW ->
          emitter
              .scalar(combine.other())
              .filter(CHEAP_EXPONENTS::contains)
              .flatMap(exponent -> of(Algorithm.POW, 1, exponent));
      case PRELU -> emitter.scalar(combine.other()).flatMap(slope -> of(Algorithm.RELU, slope, 0));
      default -> Optional.empty();
    };
  }

  private static Optional<Fused.Eltwise> eltwise(Unary function, float alpha, float beta) {
    return switch (function) {
      case RELU, LEAKY_RELU -> of(Algorithm.RELU, alpha, 0);
      case SIGMOID -> of(Algorithm.LOGISTIC, 0, 0);
      case TANH -> of(Algorithm.TANH, 0, 0);
      case HARDSWISH -> of(Algorithm.HARDSWISH, 1f / 6, 0.5f);
      case HARDSIGMOID -> of(Algorithm.HARDSIGMOID, alpha, beta);
      case SILU -> of(Algorithm.SWISH, 1, 0);
      case CLIP -> alpha <= beta ? of(Algorithm.CLIP, alpha, beta) : Optional.empty();
      case GELU -> of(Algorithm.GELU_ERF, 0, 0);
      case GELU_TANH -> of(Algorithm.GELU_TANH, 0, 0);
      case ELU -> of(Algorithm.ELU, alpha, 0);
      case SOFTPLUS -> of(Algorithm.SOFT_RELU, 1, 0);
      case MISH -> of(Algorithm.MISH, 0, 0);
      case ABS -> of(Algorithm.ABS, 0, 0);
      case NEG -> of(Algorithm.LINEAR, -1, -0f);
      case EXP -> of(Algorithm.EXP, 0, 0);
      case LOG -> of(Algorithm.LOG, 0, 0);
      case SQRT -> of(Algorithm.SQRT, 0, 0);
      case RECIPROCAL -> of(Algorithm.POW, 1, -1);
      case ROUND -> of(Algorithm.ROUND, 0, 0);
      case SIGN, ERF, FLOOR, CEIL, SIN, COS, NOT -> Optional.empty();
    };
  }

  /** Spells a function of two operands. oneDNN's maximum and minimum lose NaN, so they are out. */
  static Optional<Algorithm> arithmetic(Binary function) {
    return switch (function) {
      case ADD -> Optional.of(Algorithm.ADD);
      case SUB -> Optional.of(Algorithm.SUB);
      case MUL -> Optional.of(Algorithm.MUL);
      case DIV -> Optional.of(Algorithm.DIV);
      default -> Optional.empty();
    };
  }

  private static Optional<Fused.Eltwise> of(Algorithm algorithm, float alpha, float beta) {
    return Optional.of(new Fused.Eltwise(algorithm, alpha, beta));
  }
}
