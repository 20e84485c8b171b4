package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Strides;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;

/**
 * Winograd's ways to compute a square tile of a 3 × 3 convolution with fewer products. Data and
 * weights are polynomials that are evaluated at 0, at infinity and at pairs of opposite points,
 * multiplied there, and interpolated. Each transform is applied along both axes.
 */
public enum Winograd {
  /** 16 products for 4 results, where the direct way takes 36. */
  TILES_OF_2(List.of(1f)),
  /** 36 products for 16 results. These points are exact in binary, and round less than 1 and 2. */
  TILES_OF_4(List.of(0.625f, 1.5f));

  /** The side of the convolution's window. */
  public static final int WINDOW = 3;

  @SuppressWarnings("ImmutableEnumChecker") // It comes from List.of.
  private final List<Float> pairs;

  Winograd(List<Float> pairs) {
    this.pairs = pairs;
  }

  /** Returns the side of a tile of results. */
  public int tile() {
    return 2 * pairs.size();
  }

  /** Returns the number of points, which is the side of the data under a tile. */
  public int points() {
    return tile() + WINDOW - 1;
  }

  /**
   * Returns the offset of the {@link WinogradGuard}'s verdict from the first of a tile's products.
   * It lies in one more matrix, after those of the pairs of points.
   */
  public long verdictIn(Strides products) {
    return products.line() * points() * points();
  }

  /** Returns the share of a tap's weight in the weight at a point. */
  public double weightFactor(int point, int tap) {
    if (point == points() - 1) {
      return tap == WINDOW - 1 ? 1 : 0;
    }
    double factor = Math.pow(position(point), tap);
    for (int other = 0; other < points() - 1; other++) {
      factor /= other == point ? 1 : position(point) - position(other);
    }
    return factor;
  }

  /**
   * Transforms the data in the first {@link #points} registers. It changes the next three.
   *
   * @param sink takes each point's register and number
   */
  void transformData(Code code, ObjIntConsumer<Vector> sink) {
    Vector even = new Vector(points());
    Vector odd = new Vector(points() + 1);
    Vector sum = new Vector(points() + 2);
    sink.accept(everySecond(code, even, 0, vanishingExceptAt(-1)), 0);
    sink.accept(everySecond(code, odd, 1, vanishingExceptAt(-1)), points() - 1);
    for (int pair = 0; pair < pairs.size(); pair++) {
      everySecond(code, even, 2, vanishingExceptAt(pair));
      everySecond(code, odd, 1, vanishingExceptAt(pair));
      code.load(sum, even);
      code.emit(VectorOp.ADD_PRODUCT, sum, odd, code.constant(pairs.get(pair)));
      code.emit(VectorOp.SUB_PRODUCT, even, odd, code.constant(pairs.get(pair)));
      sink.accept(sum, 1 + 2 * pair);
      sink.accept(even, 2 + 2 * pair);
    }
  }

  /**
   * Interpolates the products at each point into the first {@link #tile} registers. It changes the
   * next three.
   */
  void transformProducts(Code code, IntFunction<Place> products) {
    Vector first = new Vector(tile());
    Vector sum = new Vector(tile() + 1);
    Vector difference = new Vector(tile() + 2);
    code.load(new Vector(0), products.apply(0));
    code.load(new Vector(tile() - 1), products.apply(points() - 1));
    for (int pair = 0; pair < pairs.size(); pair++) {
      code.load(first, products.apply(1 + 2 * pair));
      code.emit(VectorOp.ADD, sum, first, products.apply(2 + 2 * pair));
      code.emit(VectorOp.SUB, difference, first, products.apply(2 + 2 * pair));
      for (int power = 0; power < tile(); power++) {
        boolean begun = pair > 0 || power == 0 || power == tile() - 1;
        code.emit(
            begun ? VectorOp.ADD_PRODUCT : VectorOp.MUL,
            new Vector(power),
            power % 2 == 0 ? sum : difference,
            code.constant((float) Math.pow(pairs.get(pair), power)));
      }
    }
  }

  private double position(int point) {
    return point == 0 ? 0 : pairs.get((point - 1) / 2) * (point % 2 == 1 ? 1.0 : -1.0);
  }

  /** Returns the coefficients of the polynomial in x² that vanishes at all pairs but one. */
  private double[] vanishingExceptAt(int spared) {
    double[] coefficients = {1};
    for (int pair = 0; pair < pairs.size(); pair++) {
      if (pair != spared) {
        double square = (double) pairs.get(pair) * pairs.get(pair);
        double[] product = new double[coefficients.length + 1];
        for (int power = 0; power < coefficients.length; power++) {
          product[power] -= square * coefficients[power];
          product[power + 1] += coefficients[power];
        }
        coefficients = product;
      }
    }
    return coefficients;
  }

  /** Sums every second register from {@code first} on, by coefficients of which the last is 1. */
  private static Vector everySecond(Code code, Vector result, int first, double[] coefficients) {
    int last = coefficients.length - 1;
    code.load(result, new Vector(first + 2 * last));
    for (int i = 0; i < last; i++) {
      code.emit(
          VectorOp.ADD_PRODUCT,
          result,
          new Vector(first + 2 * i),
          code.constant((float) coefficients[i]));
    }
    return result;
  }
}
