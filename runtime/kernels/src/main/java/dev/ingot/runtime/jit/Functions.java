package dev.ingot.runtime.jit;

import static dev.ingot.runtime.isa.VectorOp.ADD;
import static dev.ingot.runtime.isa.VectorOp.ADD_PRODUCT;
import static dev.ingot.runtime.isa.VectorOp.AND;
import static dev.ingot.runtime.isa.VectorOp.DIV;
import static dev.ingot.runtime.isa.VectorOp.MAX;
import static dev.ingot.runtime.isa.VectorOp.MIN;
import static dev.ingot.runtime.isa.VectorOp.MUL;
import static dev.ingot.runtime.isa.VectorOp.MUL_THEN_ADD;
import static dev.ingot.runtime.isa.VectorOp.SUB;
import static dev.ingot.runtime.isa.VectorOp.XOR;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import java.util.List;

/**
 * Emits the pointwise functions on a vector register, in place and with the temporaries alone. All
 * pass NaN on.
 */
public final class Functions {
  private final Code code;
  private final Transcendentals transcendentals;
  private final Vector a;
  private final Vector b;
  private final Vector c;

  public Functions(Code code) {
    this.code = code;
    transcendentals = new Transcendentals(code);
    a = code.temporary(0);
    b = code.temporary(1);
    c = code.temporary(2);
  }

  public static boolean has(Unary function) {
    return switch (function) {
      case SIGN, SIN, COS, NOT -> false;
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
  public void apply(OpCall call, List<Vector> values) {
    Unary function = (Unary) call.op();
    apply(function, function.parameter(call, 0), function.parameter(call, 1), values);
  }

  private void apply(Unary function, float alpha, float beta, List<Vector> values) {
    switch (function) {
      case RELU -> code.bound(MAX, 0, values);
      case CLIP -> {
        code.bound(MAX, alpha, values);
        code.bound(MIN, beta, values);
      }
      case HARDSIGMOID -> {
        affine(values, alpha, beta);
        apply(Unary.CLIP, 0, 1, values);
      }
      default -> values.forEach(x -> applyToOne(function, alpha, x));
    }
  }

  private void applyToOne(Unary function, float alpha, Vector x) {
    switch (function) {
      case LEAKY_RELU -> leak(x, code.constant(alpha));
      case HARDSWISH -> {
        // The factor may lose a NaN, since the product brings it back.
        code.emit(ADD_PRODUCT, code.fill(a, 0.5f), x, code.constant(1f / 6));
        code.emit(MAX, a, a, code.constant(0));
        code.emit(MIN, a, a, code.constant(1));
        code.emit(MUL, x, x, a);
      }
      case SIGMOID -> transcendentals.sigmoid(x);
      case SILU -> transcendentals.silu(x);
      case GELU_TANH -> transcendentals.geluTanh(x);
      case GELU -> transcendentals.gelu(x);
      case TANH -> transcendentals.tanh(x);
      case ERF -> transcendentals.erf(x);
      case ELU -> transcendentals.elu(x, alpha);
      case MISH -> transcendentals.mish(x);
      case EXP -> transcendentals.exp(x);
      case LOG -> transcendentals.log(x);
      case SOFTPLUS -> transcendentals.softplus(x);
      case ROUND_F16 -> roundToF16(x);
      case ROUND_BF16 -> roundToBf16(x);
      case ABS -> code.emit(AND, x, x, code.bits(Integer.MAX_VALUE));
      case NEG -> code.emit(XOR, x, x, code.constant(-0f));
      case SQRT -> code.emit(UnaryVectorOp.SQRT, x, x);
      case RECIPROCAL -> code.emit(DIV, x, code.fill(a, 1), x);
      case FLOOR -> code.emit(UnaryVectorOp.FLOOR, x, x);
      case CEIL -> code.emit(UnaryVectorOp.CEIL, x, x);
      case ROUND -> code.emit(UnaryVectorOp.ROUND, x, x);
      default -> throw new IllegalArgumentException("no code is generated for " + function);
    }
  }

  /** Adding 2¹³ times its power of two to a magnitude pushes out the bits that an f16 lacks. */
  private void roundToF16(Vector x) {
    code.emit(AND, b, x, code.constant(-0f));
    code.emit(XOR, x, x, b);
    code.emit(AND, a, x, code.constant(Float.POSITIVE_INFINITY));
    code.emit(MAX, a, a, code.constant(0x1p-14f));
    code.emit(MIN, a, a, code.constant(0x1p16f));
    code.emit(MUL, a, a, code.constant(0x1p13f));
    code.emit(ADD, x, x, a);
    code.emit(SUB, x, x, a);
    // From 2¹⁶ on, this overflows.
    code.emit(MUL, x, x, code.constant(0x1p112f));
    code.emit(MUL, x, x, code.constant(0x1p-112f));
    code.emit(XOR, x, x, b);
  }

  /** Adds just under half of the last bit, and one more if that bit is odd. A NaN stays. */
  private void roundToBf16(Vector x) {
    code.emit(AND, b, x, code.bits(1 << 16));
    code.vector().shiftRight(b, 16);
    code.emit(VectorOp.ADD_INTS, b, b, x);
    code.emit(VectorOp.ADD_INTS, b, b, code.bits(0x7fff));
    code.emit(AND, b, b, code.bits(0xffff0000));
    code.compare(x, FloatPredicate.EQUAL, x);
    code.blend(x, b);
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
        code.compare(b, FloatPredicate.LESS_OR_EQUAL, code.constant(0));
        code.blend(x, code.constant(0));
      }
      case EQUAL -> compare(x, FloatPredicate.EQUAL, other);
      case LESS -> compare(x, FloatPredicate.LESS, other);
      case LESS_OR_EQUAL -> compare(x, FloatPredicate.LESS_OR_EQUAL, other);
      case GREATER -> compare(x, FloatPredicate.GREATER, other);
      case GREATER_OR_EQUAL -> compare(x, FloatPredicate.GREATER_OR_EQUAL, other);
      case MAX, MIN -> {
        code.load(b, other);
        code.vector().findNan(b);
        code.emit(function == Binary.MAX ? MAX : MIN, x, b, x);
        code.vector().spreadNan(x, b);
      }
      default -> throw new IllegalArgumentException("no code is generated for " + function);
    }
  }

  public void affine(List<Vector> values, float scale, float shift) {
    code.fill(a, scale);
    values.forEach(x -> code.emit(MUL_THEN_ADD, x, a, code.constant(shift)));
  }

  void power(Vector x, int exponent) {
    code.load(a, x);
    for (int factors = 1; factors < exponent; factors++) {
      code.emit(MUL, x, x, a);
    }
  }

  /** Replaces the condition {@code x} by one of two values. */
  void choose(Vector x, Place ifTrue, Place ifFalse) {
    code.select(x, FloatPredicate.EQUAL, code.constant(0), ifFalse, ifTrue);
  }

  private void compare(Vector x, FloatPredicate comparison, Place other) {
    code.select(x, comparison, other, code.constant(1), code.constant(0));
  }

  /** Selects, so that a slope that is not finite leaves the positive values alone. */
  private void leak(Vector x, Place slope) {
    code.emit(MUL, b, x, slope);
    code.compare(x, FloatPredicate.LESS, code.constant(0));
    code.blend(x, b);
  }
}
