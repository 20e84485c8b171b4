package dev.ingot.codegen.cuda;

import dev.ingot.ir.type.Dim;

/** Puts one number in the place of every symbol, for choices that bear only on speed. */
public record Estimate(double symbol) implements Dim.Algebra<Double> {
  private static final Estimate USUAL = new Estimate(64);

  /** Returns a size as it would be for inputs of middling size. */
  public static double of(Dim size) {
    return size.fold(USUAL);
  }

  @Override
  public Double constant(long value) {
    return (double) value;
  }

  @Override
  public Double symbol(String name) {
    return symbol;
  }

  @Override
  public Double plus(Double left, Double right) {
    return left + right;
  }

  @Override
  public Double times(Double left, Double right) {
    return left * right;
  }

  @Override
  public Double floorDiv(Double dividend, Double divisor) {
    return divisor == 0 ? 0 : Math.floor(dividend / divisor);
  }

  @Override
  public Double min(Double left, Double right) {
    return Math.min(left, right);
  }

  @Override
  public Double max(Double left, Double right) {
    return Math.max(left, right);
  }
}
