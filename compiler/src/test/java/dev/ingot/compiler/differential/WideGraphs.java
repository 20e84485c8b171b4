package dev.ingot.compiler.differential;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.compiler.differential.Draft.Value;
import dev.ingot.tensor.ElementType;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/** Grows short graphs over lopsided tensors, where kernels take paths that usual sizes do not. */
final class WideGraphs {
  private interface Step extends BiFunction<Draft, Value, Value> {}

  private static final List<Step> ON_MATRICES =
      List.of(
          MoveSteps::any,
          MoveSteps::any,
          ArithmeticSteps::pointwise,
          ArithmeticSteps::pointwise,
          ArithmeticSteps::alongAxis,
          ArithmeticSteps::matmul,
          QuantizedSteps::convert);

  private static final List<Step> ON_IMAGES =
      List.of(
          MoveSteps::any,
          ArithmeticSteps::pointwise,
          ArithmeticSteps::pointwise,
          ArithmeticSteps::alongAxis,
          ImageSteps::convolve,
          ImageSteps::convolve,
          ImageSteps::convolveTransposed,
          ImageSteps::pool,
          ImageSteps::resize,
          QuantizedSteps::convert);

  private WideGraphs() {}

  /** The kinds of graph take turns, so that a short run of seeds has them all. */
  static Draft grow(long seed) {
    Draft d = new Draft(seed);
    switch (Math.floorMod(seed, 5)) {
      case 0 -> extend(d, columns(d), ON_MATRICES);
      case 1 -> extend(d, ArithmeticSteps.matmul(d, matrices(d)), ON_MATRICES);
      case 2 -> extend(d, step(d, image(d, F32, d.between(1, 3)), ON_IMAGES), ON_IMAGES);
      case 3 -> extend(d, ImageSteps.convolve(d, clip(d)), ON_IMAGES);
      default -> {
        Value x = image(d, d.oneOf(F32, F32, U8, I8), d.between(1, 3));
        extend(d, ImageSteps.convolve(d, x), ON_IMAGES);
      }
    }
    return d;
  }

  private static void extend(Draft d, Value start, List<Step> steps) {
    Value x = start;
    for (int left = d.between(0, 4); left > 0; left--) {
      if (d.oneIn(5)) {
        d.output(x);
      }
      x = step(d, x, steps);
    }
    d.output(x);
  }

  private static Value step(Draft d, Value x, List<Step> steps) {
    return steps.get(d.between(0, steps.size() - 1)).apply(d, x);
  }

  /** Returns a few columns side by side, each of which is about as large as a first-level cache. */
  private static Value columns(Draft d) {
    ElementType type = d.oneOf(F32, F32, F32, U8, I32);
    long rows = d.between(20_000, 64_000) / type.bytes();
    long width = d.oneOf(1, 1, 1, 2, 4, 4);
    Value x = d.oneIn(2) ? d.input(type, rows, width) : d.input(type, 1, rows, width);
    return width == 4 ? MoveSteps.recombine(d, x) : MoveSteps.concat(d, x, x.rank() - 1);
  }

  private static Value matrices(Draft d) {
    long[] shape = new long[d.between(2, 4)];
    Arrays.setAll(
        shape, axis -> axis < shape.length - 2 ? d.oneOf(1, 2, 3) : d.oneOf(1, 1, 2, 7, 16, 33));
    if (d.oneIn(2)) {
      shape[shape.length - d.between(1, 2)] = d.between(500, 5000);
    }
    Value x = d.input(d.oneOf(F32, F32, U8, I8), shape);
    return d.oneIn(3) ? MoveSteps.any(d, x) : x;
  }

  /** Returns 8-bit video, of which half is a single grey frame. */
  private static Value clip(Draft d) {
    ElementType type = d.oneOf(U8, U8, I8);
    return d.oneIn(2)
        ? image(d, type, 3)
        : d.input(type, d.between(1, 2), 1, 1, d.between(1, 12), d.between(1, 12));
  }

  /** Returns images that often have one channel, one frame, one row or one very long axis. */
  private static Value image(Draft d, ElementType type, int spatialAxes) {
    long[] shape = new long[2 + spatialAxes];
    Arrays.setAll(shape, axis -> d.oneIn(4) ? 1 : d.between(2, 36 / spatialAxes));
    shape[0] = d.oneOf(1, 1, 1, 2, 3);
    shape[1] = d.oneOf(1, 1, 1, 1, 2, 3, 4, 8, 16, 17, 32, 64);
    if (spatialAxes == 3 && d.oneIn(3)) {
      shape[2] = 1;
    }
    if (d.oneIn(4)) {
      int axis = d.between(2, shape.length - 1);
      shape[axis] = 1;
      shape[axis] = d.between(1, Math.min(12_000, 1 + 100_000 / Draft.product(shape)));
    }
    Value x = d.input(type, shape);
    return d.oneIn(5) ? MoveSteps.any(d, x) : x;
  }
}
