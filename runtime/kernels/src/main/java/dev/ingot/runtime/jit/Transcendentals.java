package dev.ingot.runtime.jit;

import static dev.ingot.runtime.isa.VectorOp.ADD;
import static dev.ingot.runtime.isa.VectorOp.ADD_INTS;
import static dev.ingot.runtime.isa.VectorOp.ADD_PRODUCT;
import static dev.ingot.runtime.isa.VectorOp.AND;
import static dev.ingot.runtime.isa.VectorOp.DIV;
import static dev.ingot.runtime.isa.VectorOp.MAX;
import static dev.ingot.runtime.isa.VectorOp.MIN;
import static dev.ingot.runtime.isa.VectorOp.MUL;
import static dev.ingot.runtime.isa.VectorOp.MUL_THEN_ADD;
import static dev.ingot.runtime.isa.VectorOp.OR;
import static dev.ingot.runtime.isa.VectorOp.SUB;
import static dev.ingot.runtime.isa.VectorOp.SUB_PRODUCT;
import static dev.ingot.runtime.isa.VectorOp.XOR;

import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import java.util.ArrayList;
import java.util.List;

/**
 * Emits the functions that polynomials approximate, on a vector register, in place and with the
 * temporaries alone. All pass NaN on, and each instruction set gives the same bits. The
 * coefficients are minimax fits, listed from the lowest power up.
 */
public final class Transcendentals {
  /** The exponential within half of ln 2 around zero, to a relative error of 1e-7. */
  private static final List<Float> EXP =
      List.of(1f, 0.9999997f, 0.49999148f, 0.16667637f, 0.04189812f, 0.008290289f);

  /** With it, {@code x + x² p(x)} is {@code eˣ - 1} on the same range, to a relative 2e-8. */
  private static final List<Float> EXPM1 =
      List.of(0.49999997f, 0.16666546f, 0.04166744f, 0.008366253f, 0.0013870284f);

  /** Likewise for {@code log(1 + x)}, where the sum lies between √½ and √2, to 5e-9. */
  private static final List<Float> LOG1P_AROUND_ZERO =
      List.of(
          -0.49999988f,
          0.33333325f,
          -0.2500161f,
          0.20002013f,
          -0.1660843f,
          0.14180596f,
          -0.132475f,
          0.12914729f,
          -0.0762317f);

  /** Likewise for {@code log(1 + x)} from 0 to 1, to 6e-9. */
  private static final List<Float> LOG1P_TO_ONE =
      List.of(
          -0.4999993f,
          0.33330464f,
          -0.24958019f,
          0.19692102f,
          -0.1534488f,
          0.10661128f,
          -0.05745723f,
          0.020086242f,
          -0.0032904686f);

  /** The fourth root of the normal distribution's tail beyond x. The tail is off by under 1e-7. */
  private static final List<Float> ROOT_OF_TAIL =
      List.of(
          0.8408964f,
          -0.1677351f,
          -0.050189815f,
          0.0046280213f,
          0.003824164f,
          -5.5182718e-5f,
          -0.00029983703f,
          5.6945864e-5f,
          -3.287112e-6f);

  /** Here {@link #ROOT_OF_TAIL} comes out as exactly zero. */
  private static final float TAIL_VANISHES = 5.75f;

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

  // An exponential is 2ⁿ⁺ᵏ times a polynomial over 2ᵏ. No one k keeps the first factor a normal
  // float for all results, from the smallest subnormal to the overflow.
  private static final int K_FOR_NORMALS = -1;
  private static final int K_FOR_SUBNORMALS = 24;

  // At these arguments the first factor is exactly zero. Unlike an underflow, that costs no time.
  private static final float NORMAL_EXP_VANISHES = -87.4f;
  private static final float SUBNORMAL_EXP_VANISHES = -104.7f;

  private static final float EXP_OVERFLOWS = 89;

  /** Has so few bits that its product with any exponent is exact. */
  private static final float LN2_HIGH = 0.69140625f;

  private static final float LN2_LOW = (float) (Math.log(2) - LN2_HIGH);

  private static final int FRACTION_BITS = 23;
  private static final int FRACTION_MASK = (1 << FRACTION_BITS) - 1;
  private static final int EXPONENT_BIAS = 127;

  private final Code code;
  private final Vector a;
  private final Vector b;
  private final Vector c;
  private final Vector kept;

  /** The function {@code x * p(x²) / q(x²)}, to 3e-8, which is 1 from {@code saturates} on. */
  private record OddRatio(float saturates, List<Float> p, List<Float> q) {}

  public Transcendentals(Code code) {
    this.code = code;
    a = code.temporary(0);
    b = code.temporary(1);
    c = code.temporary(2);
    kept = code.temporary(3);
  }

  /** Takes the exponential of any float, with subnormal results. */
  void exp(Vector x) {
    clip(x, SUBNORMAL_EXP_VANISHES, EXP_OVERFLOWS);
    code.compare(x, FloatPredicate.LESS, code.constant(0));
    code.blend(code.fill(c, rounder(K_FOR_NORMALS)), code.constant(rounder(K_FOR_SUBNORMALS)));
    code.blend(
        code.fill(kept, Math.scalb(1f, -K_FOR_NORMALS)),
        code.constant(Math.scalb(1f, -K_FOR_SUBNORMALS)));
    reduceByLn2(x, c);
    polynomial(b, x, EXP);
    code.emit(MUL, b, b, kept);
    code.emit(MUL, x, a, b);
  }

  /** Takes the exponential of what is at most zero, leaving the last two temporaries alone. */
  public void expOfNegative(Vector x) {
    code.emit(MAX, x, code.fill(a, SUBNORMAL_EXP_VANISHES), x);
    expInRange(x, K_FOR_SUBNORMALS);
  }

  /**
   * Takes the exponentials of several vectors that are at most zero, with their instructions
   * interleaved. The result is off by another 3e-9 times the argument, which no softmax can show.
   *
   * @param spare two registers for each value, which it changes instead of the temporaries
   */
  public void softmaxWeights(List<Vector> values, List<Vector> spare) {
    Place rounder = code.constant(rounder(K_FOR_NORMALS));
    List<ExpStage> steps = new ArrayList<>();
    steps.add((x, scale, p) -> code.emit(MAX, x, code.fill(p, NORMAL_EXP_VANISHES), x));
    steps.add((x, scale, p) -> code.load(scale, rounder));
    steps.add(
        (x, scale, p) ->
            code.emit(ADD_PRODUCT, scale, x, code.constant((float) (1 / Math.log(2)))));
    steps.add((x, scale, p) -> code.emit(SUB, p, scale, rounder));
    steps.add((x, scale, p) -> code.emit(SUB_PRODUCT, x, p, code.constant((float) Math.log(2))));
    steps.add((x, scale, p) -> code.vector().shiftLeft(scale, FRACTION_BITS));
    for (int power = EXP.size() - 1; power >= 0; power--) {
      float coefficient = Math.scalb(EXP.get(power), -K_FOR_NORMALS);
      steps.add(
          power == EXP.size() - 1
              ? (x, scale, p) -> code.fill(p, coefficient)
              : (x, scale, p) -> code.emit(MUL_THEN_ADD, p, x, code.constant(coefficient)));
    }
    steps.add((x, scale, p) -> code.emit(MUL, x, scale, p));
    for (ExpStage step : steps) {
      for (int i = 0; i < values.size(); i++) {
        step.emit(values.get(i), spare.get(2 * i), spare.get(2 * i + 1));
      }
    }
  }

  /** One instruction of {@link #softmaxWeights}, on a value and its two spare registers. */
  private interface ExpStage {
    void emit(Vector x, Vector scale, Vector polynomial);
  }

  /** Computes {@code n ln 2 + log(m)} for {@code x = 2ⁿ m}, where m lies between √½ and √2. */
  public void log(Vector x) {
    // A subnormal float is scaled into the normal range, and n makes up for that.
    code.compare(x, FloatPredicate.LESS, code.constant(Float.MIN_NORMAL));
    code.blend(code.fill(c, 1), code.constant(1 << FRACTION_BITS));
    code.blend(code.fill(kept, -EXPONENT_BIAS), code.constant(-EXPONENT_BIAS - FRACTION_BITS));
    code.emit(MUL, c, c, x);
    // The addition carries into the exponent if the significand is at least √2.
    int lowest = Float.floatToIntBits((float) Math.sqrt(0.5));
    code.emit(ADD_INTS, c, c, code.bits(Float.floatToIntBits(1) - lowest));
    code.emit(AND, b, c, code.bits(~FRACTION_MASK));
    code.emit(UnaryVectorOp.FROM_INTS, b, b);
    code.emit(ADD_PRODUCT, kept, b, code.constant(Math.scalb(1f, -FRACTION_BITS)));
    code.emit(AND, c, c, code.bits(FRACTION_MASK));
    code.emit(ADD_INTS, c, c, code.bits(lowest));
    code.emit(SUB, c, c, code.constant(1));
    addHigherPowers(c, LOG1P_AROUND_ZERO);
    code.emit(ADD_PRODUCT, c, kept, code.constant(LN2_LOW));
    code.emit(ADD_PRODUCT, c, kept, code.constant(LN2_HIGH));
    code.compare(x, FloatPredicate.LESS, code.constant(0));
    code.blend(c, code.constant(Float.NaN));
    code.compare(x, FloatPredicate.EQUAL, code.constant(0));
    code.blend(c, code.constant(Float.NEGATIVE_INFINITY));
    // Infinity and NaN stay as they are.
    code.compare(x, FloatPredicate.NOT_LESS, code.constant(Float.POSITIVE_INFINITY));
    code.blend(c, x);
    code.load(x, c);
  }

  /** Computes {@code relu(x) + log1p(exp(-|x|))}, whose terms cannot cancel. */
  void softplus(Vector x) {
    code.emit(OR, kept, x, code.constant(-0f));
    expOfNegative(kept);
    addHigherPowers(kept, LOG1P_TO_ONE);
    code.emit(MAX, x, code.fill(a, 0), x);
    code.emit(ADD, x, x, kept);
  }

  /** Uses that {@code eˣ - 1} is {@code 2ⁿ (eʳ - 1) + (2ⁿ - 1)}, where n is zero for a small x. */
  void elu(Vector x, float alpha) {
    code.emit(MIN, kept, x, code.constant(0));
    code.emit(MAX, kept, kept, code.constant(NORMAL_EXP_VANISHES));
    reduceByLn2(kept, code.constant(rounder(0)));
    addHigherPowers(kept, EXPM1);
    code.emit(SUB, b, a, code.constant(1));
    code.emit(MUL_THEN_ADD, kept, a, b);
    code.emit(MUL, kept, kept, code.constant(alpha));
    code.compare(x, FloatPredicate.LESS, code.constant(0));
    code.blend(x, kept);
  }

  void sigmoid(Vector x) {
    code.emit(XOR, kept, x, code.constant(-0f));
    clip(kept, NORMAL_EXP_VANISHES, EXP_OVERFLOWS);
    divideByOnePlusExp(code.fill(x, 1));
  }

  void silu(Vector x) {
    code.emit(XOR, kept, x, code.constant(-0f));
    gate(x);
  }

  /** Uses that {@code (1 + tanh(u)) / 2} is the sigmoid of {@code 2u}. */
  void geluTanh(Vector x) {
    double factor = -2 * Math.sqrt(2 / Math.PI);
    code.emit(MUL, c, x, x);
    polynomial(kept, c, List.of((float) factor, (float) (factor * 0.044715)));
    code.emit(MUL, kept, kept, x);
    gate(x);
  }

  /** Computes {@code relu(x) - |x| * tail(|x|)}, which needs no division and no exponential. */
  void gelu(Vector x) {
    code.emit(AND, c, x, code.bits(Integer.MAX_VALUE));
    code.emit(MIN, c, c, code.constant(TAIL_VANISHES));
    polynomial(kept, c, ROOT_OF_TAIL);
    code.emit(MUL, kept, kept, kept);
    code.emit(MUL, kept, kept, kept);
    code.emit(MAX, x, code.fill(a, 0), x);
    code.emit(SUB_PRODUCT, x, c, kept);
  }

  /** With {@code n = eˣ (eˣ + 2)}, the tanh of the softplus is {@code n / (n + 2)}. */
  void mish(Vector x) {
    code.load(kept, x);
    clip(kept, NORMAL_EXP_VANISHES, 20);
    expInRange(kept, K_FOR_NORMALS);
    code.emit(ADD, a, kept, code.constant(2));
    code.emit(MUL, kept, kept, a);
    code.emit(ADD, a, kept, code.constant(2));
    code.emit(DIV, kept, kept, a);
    code.emit(MUL, x, x, kept);
  }

  public void tanh(Vector x) {
    oddRatio(x, TANH);
  }

  void erf(Vector x) {
    oddRatio(x, ERF);
  }

  /** Multiplies by the sigmoid of minus the last temporary, which may lose a NaN that x has. */
  private void gate(Vector x) {
    code.emit(MAX, kept, kept, code.constant(NORMAL_EXP_VANISHES));
    code.emit(MIN, kept, kept, code.constant(EXP_OVERFLOWS));
    divideByOnePlusExp(x);
  }

  /** Divides by one more than the exponential of the last temporary. */
  private void divideByOnePlusExp(Vector x) {
    factorExp(kept, K_FOR_NORMALS);
    code.emit(MUL_THEN_ADD, b, a, code.constant(1));
    code.emit(DIV, x, x, b);
  }

  /** Takes the exponential of an argument for which 2ⁿ⁺ᵏ is a normal float or zero. */
  private void expInRange(Vector x, int k) {
    factorExp(x, k);
    code.emit(MUL, x, a, b);
  }

  /** Leaves two factors of that exponential in the first two temporaries, and changes x. */
  private void factorExp(Vector x, int k) {
    reduceByLn2(x, code.constant(rounder(k)));
    polynomial(b, x, EXP.stream().map(coefficient -> Math.scalb(coefficient, -k)).toList());
  }

  /** A sum with this is rounded to a whole number n, whose low bits are the exponent of 2ⁿ⁺ᵏ. */
  private static float rounder(int k) {
    return 0x1.8p23f + EXPONENT_BIAS + k;
  }

  /** Takes the nearest multiple n of ln 2 off {@code x}, and leaves 2ⁿ⁺ᵏ in the first temporary. */
  private void reduceByLn2(Vector x, Place rounder) {
    code.load(a, rounder);
    code.emit(ADD_PRODUCT, a, x, code.constant((float) (1 / Math.log(2))));
    code.emit(SUB, b, a, rounder);
    code.emit(SUB_PRODUCT, x, b, code.constant(LN2_HIGH));
    code.emit(SUB_PRODUCT, x, b, code.constant(LN2_LOW));
    code.vector().shiftLeft(a, FRACTION_BITS);
  }

  /** Computes {@code x + x² p(x)}, keeping the digits of a small x and the first temporary. */
  private void addHigherPowers(Vector x, List<Float> p) {
    polynomial(b, x, p);
    code.emit(MUL, b, b, x);
    code.emit(ADD_PRODUCT, x, x, b);
  }

  private void oddRatio(Vector x, OddRatio ratio) {
    code.load(kept, x);
    clip(kept, -ratio.saturates(), ratio.saturates());
    code.emit(MUL, c, kept, kept);
    polynomial(a, c, ratio.p());
    polynomial(b, c, ratio.q());
    code.emit(DIV, a, a, b);
    // With the unclipped factor, a large argument gives exactly 1.
    code.emit(MUL, x, x, a);
    clip(x, -1, 1);
  }

  private void clip(Vector x, float min, float max) {
    code.bound(MAX, min, List.of(x));
    code.bound(MIN, max, List.of(x));
  }

  private void polynomial(Vector result, Vector x, List<Float> coefficients) {
    code.vector()
        .polynomial(
            result, x, power -> code.constant(coefficients.get(power)), coefficients.size() - 1);
  }
}
