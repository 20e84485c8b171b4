package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.DILATIONS;
import static dev.ingot.ir.op.Attributes.PADS;
import static dev.ingot.ir.op.Attributes.STRIDES;
import static dev.ingot.ir.op.Convolution.GROUPS;
import static dev.ingot.ir.op.Pool.KERNEL;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;

/**
 * The gradients that no forward op computes well. Each takes {@code (x, g)}: what a window slid
 * over, and the gradient of the result.
 */
public enum Backward implements Op {
  /** The gradient of a convolution's weights. */
  CONV_WEIGHTS_GRADIENT,
  /**
   * The gradient of {@code x}. Of equal elements under a window, the first gets all, unless there
   * is a NaN: then the last NaN does.
   */
  MAX_POOL_GRADIENT,
  /** The gradient of {@code x}, whose elements are not read. No padding counts in a divisor. */
  AVG_POOL_GRADIENT;

  @Override
  public Signature signature() {
    return (this == CONV_WEIGHTS_GRADIENT
            ? Signature.of(2, KERNEL, STRIDES, DILATIONS, PADS, GROUPS)
            : Signature.of(2, KERNEL, STRIDES, DILATIONS, PADS))
        .with(Trait.KERNEL);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.expectFloats();
    TensorType g = in.type(1);
    List<Dim> kernel = in.get(KERNEL);
    in.expectRank(0, 3, 2 + Window.MAX_RANK);
    in.expectRank(1, x.rank(), x.rank());
    in.expect(
        kernel.size() == x.rank() - 2,
        () -> "a kernel size for each spatial axis, but has " + kernel + " and " + in.operand(0));
    boolean pools = this != CONV_WEIGHTS_GRADIENT;
    List<Dim> result =
        Lists.concat(
            List.of(x.size(0), pools ? x.size(1) : g.size(1)), Window.of(in, kernel).positions(in));
    for (int axis = 0; axis < x.rank(); axis++) {
      in.expectEqual(
          g.size(axis),
          result.get(axis),
          () -> "a gradient of " + result + ", but " + in.operand(1));
    }
    if (pools) {
      return x;
    }
    int groups = in.get(GROUPS);
    in.expect(groups > 0, () -> "at least one group, but has " + groups);
    for (Dim channels : List.of(x.size(1), g.size(1))) {
      in.expectEqual(
          channels.floorDiv(groups).times(groups),
          channels,
          () -> "channels that split into " + groups + " groups, but " + in.all());
    }
    return x.withShape(Lists.concat(List.of(g.size(1), x.size(1).floorDiv(groups)), kernel));
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    long[] x = in.operand(0).shape();
    long[] g = in.operand(1).shape();
    int[][] taps =
        Window.of(in, in.get(KERNEL))
            .taps(Arrays.copyOfRange(g, 2, g.length), Arrays.copyOfRange(x, 2, x.length));
    return this == CONV_WEIGHTS_GRADIENT ? correlate(in, taps) : spread(in, taps);
  }

  private static Tensor correlate(Evaluation in, int[][] taps) {
    Tensor x = in.operand(0);
    Tensor g = in.operand(1);
    int inputs = (int) in.shape()[1];
    int outputs = (int) g.size(1) / in.get(GROUPS);
    int pixels = Offsets.stride(x.shape(), 1);
    return in.fromDoubles(
        i -> {
          int[] tap = taps[i % taps.length];
          int output = i / taps.length / inputs;
          int input = output / outputs * inputs + i / taps.length % inputs;
          double sum = 0;
          for (int image = 0; image < x.size(0); image++) {
            int from = (int) (image * x.size(1) + input) * pixels;
            int to = (int) (image * g.size(1) + output) * tap.length;
            for (int p = 0; p < tap.length; p++) {
              sum +=
                  tap[p] == Offsets.OUTSIDE ? 0 : x.getDouble(from + tap[p]) * g.getDouble(to + p);
            }
          }
          return sum;
        });
  }

  private Tensor spread(Evaluation in, int[][] taps) {
    Tensor x = in.operand(0);
    int pixels = Offsets.stride(x.shape(), 1);
    int positions = taps[0].length;
    double[] sums = new double[x.elementCount()];
    for (int i = 0; i < in.operand(1).elementCount(); i++) {
      int position = i % positions;
      int plane = i / positions * pixels;
      int[] covered =
          Arrays.stream(taps)
              .filter(tap -> tap[position] != Offsets.OUTSIDE)
              .mapToInt(tap -> plane + tap[position])
              .toArray();
      int[] takers =
          this == AVG_POOL_GRADIENT
              ? covered
              : Arrays.stream(covered)
                  .reduce(
                      (a, b) ->
                          x.getDouble(b) > x.getDouble(a) || Double.isNaN(x.getDouble(b)) ? b : a)
                  .stream()
                  .toArray();
      for (int taker : takers) {
        sums[taker] += in.operand(1).getDouble(i) / takers.length;
      }
    }
    return in.fromDoubles(i -> sums[i]);
  }
}
