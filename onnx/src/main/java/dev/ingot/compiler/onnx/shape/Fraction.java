package dev.ingot.compiler.onnx.shape;

import dev.ingot.ir.type.Dim;
import java.util.Optional;

/**
 * An element of a tensor that is computed from sizes. An integer or a truth value has the
 * denominator 1, and no denominator is negative.
 */
public record Fraction(Dim numerator, Dim denominator) {
  private static final long MAX_TERM = 1L << 40;

  public static Fraction of(Dim whole) {
    return new Fraction(whole, Dim.ONE);
  }

  public static Fraction of(Dim numerator, Dim denominator) {
    return numerator
        .dividedExactly(denominator)
        .map(Fraction::of)
        .orElseGet(() -> new Fraction(numerator, denominator));
  }

  /**
   * Returns the first convergent that rounds to {@code value}. The float nearest to 0.7 is a little
   * less, yet ten times it is 7 in floats, as it is with 7/10.
   */
  public static Optional<Fraction> of(float value) {
    long[] numerators = {0, 1};
    long[] denominators = {1, 0};
    for (double rest = Math.abs(value); ; rest = 1 / (rest - Math.floor(rest))) {
      if (!(rest * (double) Math.max(numerators[1], denominators[1]) < MAX_TERM)) {
        return Optional.empty();
      }
      long term = (long) rest;
      numerators = new long[] {numerators[1], term * numerators[1] + numerators[0]};
      denominators = new long[] {denominators[1], term * denominators[1] + denominators[0]};
      if ((float) ((double) numerators[1] / (double) denominators[1]) == Math.abs(value)) {
        Dim numerator = Dim.of(value < 0 ? -numerators[1] : numerators[1]);
        return Optional.of(new Fraction(numerator, Dim.of(denominators[1])));
      }
    }
  }

  public boolean isWhole() {
    return denominator.is(1);
  }

  public boolean isConstant() {
    return numerator.isConstant() && denominator.isConstant();
  }

  /** Returns the value of a constant. */
  public double value() {
    return (double) numerator.value() / (double) denominator.value();
  }

  public Fraction plus(Fraction other) {
    return of(
        numerator.times(other.denominator).plus(other.numerator.times(denominator)),
        denominator.times(other.denominator));
  }

  public Fraction minus(Fraction other) {
    return plus(other.negate());
  }

  public Fraction negate() {
    return new Fraction(numerator.times(-1), denominator);
  }

  /** Returns one over this, which must be above zero. */
  Fraction reciprocal() {
    return new Fraction(/* numerator= */ denominator, /* denominator= */ numerator);
  }

  public Fraction times(Fraction other) {
    return of(numerator.times(other.numerator), denominator.times(other.denominator));
  }

  public Dim floor() {
    return numerator.floorDiv(denominator);
  }

  public Dim ceil() {
    return numerator.plus(denominator).plus(-1).floorDiv(denominator);
  }
}
