package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.StepOperand;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The post-ops on floats that oneDNN may compute, in its own form. Each keeps NaN and the error
 * that the manual states, as {@code AccuracyTest} shows.
 */
final class OneDnnPostOps {
  /**
   * The exponents that oneDNN computes without a call to {@code powf} for each element. It takes a
   * root for 0.5, which differs at minus infinity.
   */
  private static final Set<Float> CHEAP_EXPONENTS = Set.of(-1f, 1f, 2f);

  private OneDnnPostOps() {}

  /** Emits a post-op that needs no operand at run time. */
  static Optional<Fused> eltwise(BoundPostOp<StepOperand> postOp, StepEmitter emitter) {
    if (postOp.op() == Lowered.AFFINE) {
      return of(Algorithm.LINEAR, postOp.get(Lowered.SCALE), postOp.get(Lowered.SHIFT));
    }
    if (postOp.op() == Unary.GELU && emitter.oneDnn().hasAvx512()) {
      // That code doubles its argument before it halves it, and makes NaN of infinity.
      return Optional.empty();
    }
    if (postOp.op() instanceof Unary function) {
      return eltwise(
          function, function.parameter(postOp.call(), 0), function.parameter(postOp.call(), 1));
    }
    if (!(postOp.op() instanceof Binary function)
        || postOp.reversed() != (function == Binary.DIV)) {
      return Optional.empty();
    }
    return switch (function) {
      case DIV ->
          emitter.scalar(postOp.other()).flatMap(dividend -> of(Algorithm.POW, dividend, -1));
      case POW ->
          emitter
              .scalar(postOp.other())
              .filter(CHEAP_EXPONENTS::contains)
              .flatMap(exponent -> of(Algorithm.POW, 1, exponent));
      case PRELU -> emitter.scalar(postOp.other()).flatMap(OneDnnPostOps::leaky);
      default -> Optional.empty();
    };
  }

  private static Optional<Fused> eltwise(Unary function, float alpha, float beta) {
    return switch (function) {
      case RELU -> rectifier("relu", List.of(), Float.POSITIVE_INFINITY);
      case CLIP -> alpha == 0 ? rectifier("clip", List.of(), beta) : Optional.empty();
      case HARDSIGMOID ->
          rectifier("hardsigmoid", List.of(new Fused.Eltwise(Algorithm.LINEAR, alpha, beta)), 1);
      case LEAKY_RELU -> leaky(alpha);
      case SIGMOID -> of(Algorithm.LOGISTIC, 0, 0);
      case TANH -> of(Algorithm.TANH, 0, 0);
      case HARDSWISH -> of(Algorithm.HARDSWISH, 1f / 6, 0.5f);
      case SILU -> of(Algorithm.SWISH, 1, 0);
      case GELU -> of(Algorithm.GELU_ERF, 0, 0);
      case GELU_TANH -> of(Algorithm.GELU_TANH, 0, 0);
      case ABS -> of(Algorithm.ABS, 0, 0);
      case NEG -> of(Algorithm.LINEAR, -1, -0f);
      case SQRT -> of(Algorithm.SQRT, 0, 0);
      case RECIPROCAL -> of(Algorithm.POW, 1, -1);
      case ROUND -> of(Algorithm.ROUND, 0, 0);
      // oneDNN 3.11 has these, but its small results have few right digits, or none.
      case EXP, LOG, SOFTPLUS, ELU, MISH -> Optional.empty();
      case ROUND_F16, ROUND_BF16, SIGN, ERF, FLOOR, CEIL, SIN, COS, NOT -> Optional.empty();
    };
  }

  /**
   * Emits a post-op whose result is about to be quantised. Bytes have no NaN, so oneDNN's own
   * rectifiers will do, which are faster.
   */
  static Optional<Fused> beforeBytes(BoundPostOp<StepOperand> postOp, StepEmitter emitter) {
    if (!(postOp.op() instanceof Unary function)) {
      return eltwise(postOp, emitter);
    }
    return switch (function) {
      case RELU -> of(Algorithm.RELU, 0, 0);
      case HARDSIGMOID ->
          of(
              Algorithm.HARDSIGMOID,
              function.parameter(postOp.call(), 0),
              function.parameter(postOp.call(), 1));
      case CLIP ->
          of(
                  Algorithm.CLIP,
                  function.parameter(postOp.call(), 0),
                  function.parameter(postOp.call(), 1))
              .filter(
                  clip ->
                      function.parameter(postOp.call(), 0) <= function.parameter(postOp.call(), 1));
      default -> eltwise(postOp, emitter);
    };
  }

  /** Emits a function of two operands. oneDNN's maximum and minimum lose NaN, so they are out. */
  static Optional<Algorithm> arithmetic(Binary function) {
    return switch (function) {
      case ADD -> Optional.of(Algorithm.ADD);
      case SUB -> Optional.of(Algorithm.SUB);
      case MUL -> Optional.of(Algorithm.MUL);
      case DIV -> Optional.of(Algorithm.DIV);
      default -> Optional.empty();
    };
  }

  /** With a slope of zero oneDNN loses NaN, and with an infinite one it makes NaN of zero. */
  private static Optional<Fused> leaky(float slope) {
    return slope != 0 && Float.isFinite(slope) ? of(Algorithm.RELU, slope, 0) : Optional.empty();
  }

  /**
   * Clips to the range from zero to {@code max}, exactly and keeping NaN, which oneDNN's relu, clip
   * and hardsigmoid turn into a number.
   */
  private static Optional<Fused> rectifier(String name, List<Fused.Eltwise> before, float max) {
    List<Fused.Eltwise> parts = new ArrayList<>(before);
    // An elu whose alpha is zero selects, and its zeros are negative.
    parts.add(new Fused.Eltwise(Algorithm.ELU, 0, 0));
    parts.add(new Fused.Eltwise(Algorithm.ABS, 0, 0));
    if (max != Float.POSITIVE_INFINITY) {
      // The clip turns NaN into its lower bound. The hardswish multiplies that infinity by zero,
      // and all that is not negative by one.
      parts.add(new Fused.Eltwise(Algorithm.CLIP, Float.NEGATIVE_INFINITY, max));
      parts.add(new Fused.Eltwise(Algorithm.HARDSWISH, 1, 1));
    }
    return Optional.of(new Fused.Composed(name, List.copyOf(parts)));
  }

  private static Optional<Fused> of(Algorithm algorithm, float alpha, float beta) {
    return Optional.of(new Fused.Eltwise(algorithm, alpha, beta));
  }
}
