package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Strides;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/**
 * Winograd's ways to compute a square tile of a convolution with fewer products. Data and weights
 * are polynomials that are evaluated at 0, at pairs of opposite points and at infinity, multiplied
 * there, and interpolated. Each transform is applied along both axes.
 *
 * <p>At a stride of 2, the outer taps meet only even pixels, and are transformed as a window of
 * two. The odd pixels take the place of infinity: each is a point, at which the weight is the
 * middle tap.
 */
public enum Winograd {
  /** F(2, 3): 16 products for 4 results, where the direct way takes 36. */
  TILES_OF_2(2, 3, 1),
  /** F(4, 3): 36 products in place of 144. */
  TILES_OF_4(4, 3, 1),
  /** F(2, 5): 36 products in place of 100. */
  WIDE_TILES_OF_2(2, 5, 1),
  /** 25 products in place of 36. */
  STRIDED_TILES_OF_2(2, 3, 2),
  /** 81 products in place of 144. */
  STRIDED_TILES_OF_4(4, 3, 2),
  /** F(4, 3) with {@link WinogradFrames}: 144 products for 32 results, in place of 864. */
  VOLUME_TILES(4, 3, 1);

  private static final List<Float> ONE_PAIR = List.of(1f);

  /** These points are exact in binary, and round less than 1 and 2. */
  private static final List<Float> TWO_PAIRS = List.of(0.625f, 1.5f);

  private final int tile;
  private final int window;
  private final int stride;

  Winograd(int tile, int window, int stride) {
    this.tile = tile;
    this.window = window;
    this.stride = stride;
  }

  /** Returns the side of a tile of results. */
  public int tile() {
    return tile;
  }

  /** Returns the side of the convolution's window. */
  public int window() {
    return window;
  }

  public int stride() {
    return stride;
  }

  /** Returns the frames of a tile of results. */
  public int frames() {
    return this == VOLUME_TILES ? 2 : 1;
  }

  /** Returns the number of points along the frames, each of which has all pairs of points. */
  public int framePoints() {
    return this == VOLUME_TILES ? WinogradFrames.POINTS : 1;
  }

  /** Returns the number of matrices of data, and of products. */
  public int matrices() {
    return framePoints() * points() * points();
  }

  /** Returns the number of matrices of weights. */
  public int weightMatrices() {
    return framePoints() * weightPoints() * weightPoints();
  }

  /** Returns which matrix of weights a matrix of data is multiplied by. */
  public int weightsOf(int matrix) {
    int down = Math.min(matrix / points() % points(), weightPoints() - 1);
    int across = Math.min(matrix % points(), weightPoints() - 1);
    return (matrix / points() / points() * weightPoints() + down) * weightPoints() + across;
  }

  /** Returns how many taps are transformed together. */
  public int taps() {
    return (this == VOLUME_TILES ? window : 1) * window * window;
  }

  /** Returns the number of points, which is the side of the data under a tile. */
  public int points() {
    return (tile - 1) * stride + window;
  }

  /** Returns how many points have weights of their own. Any others share those of the last. */
  private int weightPoints() {
    return finitePoints() + 1;
  }

  /** Returns the source's pixels from the start of one tile to that of the next. */
  public int pitch() {
    return tile * stride;
  }

  /**
   * Returns the offset of the {@link WinogradGuard}'s verdict from the first of a tile's products.
   * It lies in one more matrix, after those of the pairs of points.
   */
  public long verdictIn(Strides products) {
    return products.line() * matrices();
  }

  /** Returns the share of one of the {@link #taps} in one of the {@link #weightMatrices}. */
  public double weightFactor(int matrix, int tap) {
    int side = weightPoints();
    double alongFrames =
        this == VOLUME_TILES
            ? WinogradFrames.weightFactor(matrix / side / side, tap / window / window)
            : 1;
    return alongFrames
        * factorAlongAxis(matrix / side % side, tap / window % window)
        * factorAlongAxis(matrix % side, tap % window);
  }

  private double factorAlongAxis(int point, int tap) {
    if (point == finitePoints()) {
      return tap == window - stride ? 1 : 0;
    }
    int power = tap / stride;
    double factor = tap % stride == 0 ? Math.pow(position(point), power) : 0;
    for (int other = 0; other < finitePoints(); other++) {
      factor /= other == point ? 1 : position(point) - position(other);
    }
    return factor;
  }

  /** Loads the factors of {@link #transformData}, the most used first. */
  HeldConstants holdDataFactors(Code code) {
    List<Float> factors = new ArrayList<>(pairs());
    for (int spared = pairs().size() - 1; spared >= -1; spared--) {
      double[] coefficients = vanishingExceptAt(spared);
      for (int i = 0; i < coefficients.length - 1; i++) {
        factors.add((float) coefficients[i]);
      }
    }
    return new HeldConstants(code, factors, points() + 3);
  }

  /** Loads the factors of {@link #transformProducts}. */
  HeldConstants holdProductFactors(Code code) {
    List<Float> factors = new ArrayList<>();
    for (int power = 1; power < tile; power++) {
      for (float point : pairs()) {
        factors.add((float) Math.pow(point, power));
      }
    }
    return new HeldConstants(code, factors, tile + 3);
  }

  /**
   * Transforms the data in the first {@link #points} registers. It changes the next three.
   *
   * @param sink takes each point's register and number
   */
  void transformData(Code code, HeldConstants factors, ObjIntConsumer<Vector> sink) {
    Vector even = new Vector(points());
    Vector odd = new Vector(points() + 1);
    Vector sum = new Vector(points() + 2);
    sink.accept(everySecond(code, factors, even, 0, vanishingExceptAt(-1)), 0);
    if (stride == 1) {
      sink.accept(everySecond(code, factors, odd, 1, vanishingExceptAt(-1)), finitePoints());
    } else {
      IntStream.range(0, tile).forEach(i -> sink.accept(new Vector(2 * i + 1), finitePoints() + i));
    }
    for (int pair = 0; pair < pairs().size(); pair++) {
      everySecond(code, factors, even, 2, vanishingExceptAt(pair));
      everySecond(code, factors, odd, 1, vanishingExceptAt(pair));
      code.load(sum, even);
      code.emit(VectorOp.ADD_PRODUCT, sum, odd, factors.of(pairs().get(pair)));
      code.emit(VectorOp.SUB_PRODUCT, even, odd, factors.of(pairs().get(pair)));
      sink.accept(sum, 1 + 2 * pair);
      sink.accept(even, 2 + 2 * pair);
    }
  }

  /**
   * Interpolates the products at each point into the first {@link #tile} registers. It changes the
   * next three.
   */
  void transformProducts(Code code, HeldConstants factors, IntFunction<Place> products) {
    Vector first = new Vector(tile);
    Vector sum = new Vector(tile + 1);
    Vector difference = new Vector(tile + 2);
    // The points after the finite ones each belong to one of the last results.
    int firstBegun = tile - (points() - finitePoints());
    for (int result = firstBegun; result < tile; result++) {
      code.load(new Vector(result), products.apply(finitePoints() + result - firstBegun));
    }
    if (firstBegun == 0) {
      code.emit(VectorOp.ADD, new Vector(0), new Vector(0), products.apply(0));
    } else {
      code.load(new Vector(0), products.apply(0));
    }
    for (int pair = 0; pair < pairs().size(); pair++) {
      code.load(first, products.apply(1 + 2 * pair));
      code.load(difference, products.apply(2 + 2 * pair));
      code.emit(VectorOp.ADD, sum, first, difference);
      code.emit(VectorOp.SUB, difference, first, difference);
      code.emit(VectorOp.ADD, new Vector(0), new Vector(0), sum);
      for (int power = 1; power < tile; power++) {
        code.emit(
            pair > 0 || power >= firstBegun ? VectorOp.ADD_PRODUCT : VectorOp.MUL,
            new Vector(power),
            power % 2 == 0 ? sum : difference,
            factors.of(Math.pow(pairs().get(pair), power)));
      }
    }
  }

  private int finitePoints() {
    return points() - (stride == 1 ? 1 : tile);
  }

  private List<Float> pairs() {
    return finitePoints() == 3 ? ONE_PAIR : TWO_PAIRS;
  }

  private double position(int point) {
    return point == 0 ? 0 : pairs().get((point - 1) / 2) * (point % 2 == 1 ? 1.0 : -1.0);
  }

  /** Returns the coefficients of the polynomial in x² that vanishes at all pairs but one. */
  private double[] vanishingExceptAt(int spared) {
    double[] coefficients = {1};
    for (int pair = 0; pair < pairs().size(); pair++) {
      if (pair != spared) {
        double square = (double) pairs().get(pair) * pairs().get(pair);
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

  /** Sums every second term from {@code first} on, by coefficients of which the last is 1. */
  private Vector everySecond(
      Code code, HeldConstants factors, Vector result, int first, double[] coefficients) {
    int last = coefficients.length - 1;
    code.load(result, new Vector(stride * (first + 2 * last)));
    for (int i = 0; i < last; i++) {
      code.emit(
          VectorOp.ADD_PRODUCT,
          result,
          new Vector(stride * (first + 2 * i)),
          factors.of(coefficients[i]));
    }
    return result;
  }
}
