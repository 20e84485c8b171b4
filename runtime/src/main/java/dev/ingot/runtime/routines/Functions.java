package dev.ingot.runtime.routines;

import static dev.ingot.runtime.x86.VectorOp.ADD;
import static dev.ingot.runtime.x86.VectorOp.ADD_PRODUCT;
import static dev.ingot.runtime.x86.VectorOp.AND;
import static dev.ingot.runtime.x86.VectorOp.DIV;
import static dev.ingot.runtime.x86.VectorOp.MAX;
import static dev.ingot.runtime.x86.VectorOp.MIN;
import static dev.ingot.runtime.x86.VectorOp.MUL;
import static dev.ingot.runtime.x86.VectorOp.MUL_THEN_ADD;
import static dev.ingot.runtime.x86.VectorOp.OR;
import static dev.ingot.runtime.x86.VectorOp.SUB;
import static dev.ingot.runtime.x86.VectorOp.SUB_PRODUCT;
import static dev.ingot.runtime.x86.VectorOp.XOR;

import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Unary;
import dev.ingot.runtime.x86.Place;
import dev.ingot.runtime.x86.Place.Vector;
import dev.ingot.runtime.x86.VectorOp;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The pointwise functions on a vector register, in place and with the temporaries alone. All pass
 * NaN on. The coefficients are minimax fits, listed from the constant term up.
 */
public final class Functions {
  /** The exponential within half of ln 2 around zero, to a relative error of 1e-7. */
  private static final float[] EXP = {
    1, 0.9999997f, 0.49999148f, 0.16667637f, 0.04189812f, 0.008290289f
  };

  /** The logarithm of the normal distribution's tail beyond x. GELU is then off by under 2e-7. */
  private static final float[] LOG_TAIL = {
    -0.6931469f,
    -0.79790175f,
    -0.3181642f,
    -0.036785763f,
    0.005444051f,
    -4.8471085e-4f,
    1.736534e-5f
  };

  private static final float TAIL_ENDS = 6;

  private static final OddRatio TANH =
      new OddRatio(
          9,
          List.of(1f, 0.13380998f, 0.0034955533f, 2.0608426e-5f, 1.335362e-8f),
          List.of(1f, 0.46714315f, 0.025876855f, 3.285574e-4f, 7.776158e-7f));

  private static final OddRatio ERF =
      new OddRatio(
          4,
          List.of(1.1283791f, 0.19354437f, 0.05310118f, 0.0038831788f, 2.8453977e-4f, 1.986503e-6f),
          List.of(1f, 0.50485677f, 0.115349285f, 0.015206944f, 0.0011854887f, 3.741589e-5f));

  /** Below this the exponential is no normal float, and counts as zero. */
  private static final float EXP_VANISHES = -87.4f;

  private static final float EXP_OVERFLOWS = 89;

  /** Has so few bits that its product with any exponent is exact. */
  private static final float LN2_HIGH = 0.69140625f;

  /** A sum with this is rounded to a whole number, whose low bits are a float's exponent less 1. */
  private static final float ROUNDER = 0x1.8p23f + 126;

  // The predicates of a comparison, which are all false for NaN.
  private static final int IS_EQUAL = 0x00;
  private static final int IS_LESS = 0x11;
  private static final int IS_AT_MOST = 0x12;
  static final int IS_AT_LEAST = 0x1D;
  private static final int IS_GREATER = 0x1E;

  private static final int TO_NEAREST = 8;
  private static final int DOWN = 9;
  private static final int UP = 10;

  private final Code code;
  private final Vector a;
  private final Vector b;
  private final Vector c;
  private final Vector kept;

  /** The function {@code x * p(x²) / q(x²)}, to 3e-8, which is 1 from {@code saturates} on. */
  private record OddRatio(float saturates, List<Float> p, List<Float> q) {}

  Functions(Code code) {
    this.code = code;
    a = code.temporary(0);
    b = code.temporary(1);
    c = code.temporary(2);
    kept = code.temporary(3);
  }

  public static boolean has(Unary function) {
    return switch (function) {
      case LOG, SOFTPLUS, SIGN, SIN, COS, NOT -> false;
      default -> true;
    };
  }

  /** Tells whether it has a function. A comparison gives the float 1 or 0. */
  public static boolean has(Binary function) {
    return switch (function) {
      case ADD, SUB, MUL, DIV, MAX, MIN, PRELU, GATE -> true;
      case EQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL -> true;
      default -> false;
    };
  }

  /** Applies a function to several registers. The cheapest load their constants once for all. */
  void apply(Unary function, float alpha, float beta, List<Vector> values) {
    switch (function) {
      case RELU -> bound(MAX, 0, values);
      case CLIP -> {
        bound(MAX, alpha, values);
        bound(MIN, beta, values);
      }
      default -> values.forEach(x -> applyToOne(function, alpha, beta, x));
    }
  }

  private void applyToOne(Unary function, float alpha, float beta, Vector x) {
    switch (function) {
      case LEAKY_RELU -> leak(x, code.constant(alpha));
      case HARDSIGMOID -> {
        affine(List.of(x), alpha, beta);
        clip(x, 0, 1);
      }
      case HARDSWISH -> {
        // The factor may lose a NaN, since the product brings it back.
        code.emit(ADD_PRODUCT, code.fill(a, 0.5f), x, code.constant(1f / 6));
        code.emit(MAX, a, a, code.constant(0));
        code.emit(MIN, a, a, code.constant(1));
        code.emit(MUL, x, x, a);
      }
      case SIGMOID -> {
        negate(kept, x);
        clip(kept, EXP_VANISHES, EXP_OVERFLOWS);
        divideByOnePlusExp(x, code.fill(x, 1));
      }
      case SILU -> {
        negate(kept, x);
        gate(x);
      }
      case GELU_TANH -> geluTanh(x);
      case GELU -> gelu(x);
      case TANH -> oddRatio(x, TANH);
      case ERF -> oddRatio(x, ERF);
      case ELU -> elu(x, alpha);
      case MISH -> mish(x);
      case EXP -> {
        clip(x, EXP_VANISHES, EXP_OVERFLOWS);
        exp(x);
      }
      case ABS -> code.emit(AND, x, x, code.bits(Integer.MAX_VALUE));
      case NEG -> negate(x, x);
      case SQRT -> code.emit(VectorOp.SQRT, x, x);
      case RECIPROCAL -> code.emit(DIV, x, code.fill(a, 1), x);
      case FLOOR -> code.emit(VectorOp.ROUND, x, x, DOWN);
      case CEIL -> code.emit(VectorOp.ROUND, x, x, UP);
      case ROUND -> code.emit(VectorOp.ROUND, x, x, TO_NEAREST);
      default -> throw new IllegalArgumentException("no code is generated for " + function);
    }
  }

  /** Combines {@code x} with {@code other}, which may be the last temporary but no other. */
  void combine(Binary function, boolean reversed, Vector x, Place other) {
    if (reversed && function != Binary.MAX && function != Binary.MIN) {
      code.load(c, x);
      code.load(x, other);
      combine(function, false, x, c);
      return;
    }
    switch (function) {
      case ADD -> code.emit(ADD, x, x, other);
      case SUB -> code.emit(SUB, x, x, other);
      case MUL -> code.emit(MUL, x, x, other);
      case DIV -> code.emit(DIV, x, x, other);
      case PRELU -> leak(x, other);
      case GATE -> {
        code.load(b, other);
        code.select(b, IS_GREATER, code.constant(0), x, code.constant(0));
        code.load(x, b);
      }
      case EQUAL -> compare(x, IS_EQUAL, other);
      case LESS -> compare(x, IS_LESS, other);
      case LESS_OR_EQUAL -> compare(x, IS_AT_MOST, other);
      case GREATER -> compare(x, IS_GREATER, other);
      case GREATER_OR_EQUAL -> compare(x, IS_AT_LEAST, other);
      case MAX, MIN -> {
        // The two orders agree unless one gives NaN, whose bits then survive the union.
        VectorOp op = function == Binary.MAX ? MAX : MIN;
        code.load(a, other);
        code.emit(op, b, a, x);
        code.emit(op, x, x, a);
        code.emit(OR, x, x, b);
      }
      default -> throw new IllegalArgumentException("no code is generated for " + function);
    }
  }

  void affine(List<Vector> values, float scale, float shift) {
    code.fill(a, scale);
    values.forEach(x -> code.emit(MUL_THEN_ADD, x, a, code.constant(shift)));
  }

  void power(Vector x, int exponent) {
    code.load(a, x);
    for (int factors = 1; factors < exponent; factors++) {
      code.emit(MUL, x, x, a);
    }
  }

  private void clip(Vector x, float min, float max) {
    bound(MAX, min, List.of(x));
    bound(MIN, max, List.of(x));
  }

  /** The value comes last, so that it wins if it is NaN. */
  private void bound(VectorOp op, float limit, List<Vector> values) {
    code.fill(a, limit);
    values.forEach(x -> code.emit(op, x, a, x));
  }

  /** Takes the exponential of what is at most zero, leaving the last two temporaries alone. */
  void expOfNegative(Vector x) {
    code.emit(MAX, x, code.fill(a, EXP_VANISHES), x);
    exp(x);
  }

  /** Computes {@code 2ⁿ⁻¹ * 2 exp(x - n ln 2)}, where the first factor cannot overflow. */
  private void exp(Vector x) {
    code.emit(ADD_PRODUCT, code.fill(a, ROUNDER), x, code.constant((float) (1 / Math.log(2))));
    code.emit(SUB, b, a, code.constant(ROUNDER));
    code.emit(SUB_PRODUCT, x, b, code.constant(LN2_HIGH));
    code.emit(SUB_PRODUCT, x, b, code.constant((float) (Math.log(2) - LN2_HIGH)));
    code.shiftLeft(a, 23);
    polynomial(b, x, EXP.length, power -> 2 * EXP[power]);
    code.emit(MUL, x, a, b);
  }

  /** Multiplies by the sigmoid of minus the last temporary, which may lose a NaN that x has. */
  private void gate(Vector x) {
    code.emit(MAX, kept, kept, code.constant(EXP_VANISHES));
    code.emit(MIN, kept, kept, code.constant(EXP_OVERFLOWS));
    divideByOnePlusExp(x, x);
  }

  /** Divides by one more than the exponential of the last temporary. */
  private void divideByOnePlusExp(Vector result, Vector dividend) {
    exp(kept);
    code.emit(ADD, kept, kept, code.constant(1));
    code.emit(DIV, result, dividend, kept);
  }

  /** Uses that {@code (1 + tanh(u)) / 2} is the sigmoid of {@code 2u}. */
  private void geluTanh(Vector x) {
    double factor = -2 * Math.sqrt(2 / Math.PI);
    code.emit(MUL, kept, x, x);
    affine(List.of(kept), (float) (factor * 0.044715), (float) factor);
    code.emit(MUL, kept, kept, x);
    gate(x);
  }

  /** Computes {@code relu(x) - |x| * tail(|x|)}, which needs no division. */
  private void gelu(Vector x) {
    code.emit(AND, c, x, code.bits(Integer.MAX_VALUE));
    code.emit(MIN, c, c, code.constant(TAIL_ENDS));
    polynomial(kept, c, LOG_TAIL.length, power -> LOG_TAIL[power]);
    exp(kept);
    code.emit(MAX, x, code.fill(a, 0), x);
    code.emit(SUB_PRODUCT, x, c, kept);
  }

  private void elu(Vector x, float alpha) {
    code.emit(MIN, kept, x, code.constant(0));
    expOfNegative(kept);
    code.emit(SUB, kept, kept, code.constant(1));
    code.emit(MAX, x, code.fill(a, 0), x);
    code.emit(ADD_PRODUCT, x, kept, code.constant(alpha));
  }

  /** With {@code n = eˣ (eˣ + 2)}, the tanh of the softplus is {@code n / (n + 2)}. */
  private void mish(Vector x) {
    code.load(kept, x);
    clip(kept, EXP_VANISHES, 20);
    exp(kept);
    code.emit(ADD, a, kept, code.constant(2));
    code.emit(MUL, kept, kept, a);
    code.emit(ADD, a, kept, code.constant(2));
    code.emit(DIV, kept, kept, a);
    code.emit(MUL, x, x, kept);
  }

  private void oddRatio(Vector x, OddRatio ratio) {
    code.load(kept, x);
    clip(kept, -ratio.saturates(), ratio.saturates());
    code.emit(MUL, c, kept, kept);
    polynomial(a, c, ratio.p().size(), ratio.p()::get);
    polynomial(b, c, ratio.q().size(), ratio.q()::get);
    code.emit(DIV, a, a, b);
    // With the unclipped factor, a large argument gives exactly 1.
    code.emit(MUL, x, x, a);
    clip(x, -1, 1);
  }

  /** Replaces the condition {@code x} by one of two values. */
  void choose(Vector x, Place ifTrue, Place ifFalse) {
    code.select(x, IS_EQUAL, code.constant(0), ifFalse, ifTrue);
  }

  private void compare(Vector x, int predicate, Place other) {
    code.select(x, predicate, other, code.constant(1), code.constant(0));
  }

  private void leak(Vector x, Place slope) {
    code.emit(MIN, b, x, code.fill(a, 0));
    code.emit(MAX, x, a, x);
    code.emit(ADD_PRODUCT, x, b, slope);
  }

  private void negate(Vector result, Vector x) {
    code.emit(XOR, result, x, code.constant(-0f));
  }

  private void polynomial(Vector result, Vector x, int terms, IntFunction<Float> coefficient) {
    code.fill(result, coefficient.apply(terms - 1));
    for (int power = terms - 2; power >= 0; power--) {
      code.emit(MUL_THEN_ADD, result, x, code.constant(coefficient.apply(power)));
    }
  }
}
