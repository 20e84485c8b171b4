package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.DILATIONS;
import static dev.ingot.ir.op.Attributes.PADS;
import static dev.ingot.ir.op.Attributes.STRIDES;
import static dev.ingot.ir.op.Attributes.X_PERM;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Convolutions over one to three spatial axes of {@code [batch, channels, spatial...]}. */
public enum Convolution implements Op {
  /** {@code conv(x, w, b?)}, with {@code w} as {@code [out, in / groups, kernel...]}. */
  CONV,
  /**
   * {@code conv_transpose(x, w, b?)}, with {@code w} as {@code [in, out / groups, kernel...]}. Pads
   * crop the result, and negative ones extend it.
   */
  CONV_TRANSPOSE,
  /** {@code conv_integer(x, w, x_zero, w_zero)} convolves {@code x - x_zero} exactly, in i32. */
  CONV_INTEGER;

  public static final Attribute<Integer> GROUPS = Attribute.optional("groups", Codec.INTEGER, 1);

  private static final Signature ON_FLOATS =
      Signature.of(2, STRIDES, DILATIONS, PADS, GROUPS)
          .upTo(3)
          .reading(List.of(X_PERM))
          .with(Trait.KERNEL, Trait.WEIGHTED, Trait.STRIDED);

  private static final Signature ON_INTEGERS =
      Signature.of(4, STRIDES, DILATIONS, PADS, GROUPS).with(Trait.KERNEL);

  @Override
  public Signature signature() {
    return this == CONV_INTEGER ? ON_INTEGERS : ON_FLOATS;
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.type(0);
    TensorType w = in.type(1);
    in.expectRank(0, 3, 2 + Window.MAX_RANK);
    in.expectRank(1, x.rank(), x.rank());
    TensorType single = x.withShape(Dim.toRank(List.of(), x.rank()));
    ElementType element =
        this == CONV_INTEGER
            ? Matmul.expectBytes(in, single, single.withSize(0, w.size(0)))
            : in.expectReals().element();
    int groups = in.get(GROUPS);
    in.expect(groups > 0, () -> "at least one group, but has " + groups);
    in.expectEqual(
        w.size(0).floorDiv(groups).times(groups),
        w.size(0),
        () -> "weights that split into " + groups + " groups, but " + in.operand(1));

    Dim inputs = this == CONV_TRANSPOSE ? w.size(0) : w.size(1).times(groups);
    Dim outputs = this == CONV_TRANSPOSE ? w.size(1).times(groups) : w.size(0);
    in.expectEqual(
        x.size(1),
        inputs,
        () -> inputs + " input channels, as " + in.operand(1) + ", but " + in.operand(0));
    if (this != CONV_INTEGER) {
      in.expectVector(2, outputs, "bias");
    }
    Window window = Window.of(in, Lists.from(w.shape(), 2));
    List<Dim> spatial = this == CONV_TRANSPOSE ? spread(in, window) : window.positions(in);
    return new TensorType(element, Lists.concat(List.of(x.size(0), outputs), spatial));
  }

  private static List<Dim> spread(Inference in, Window window) {
    List<Dim> sizes = new ArrayList<>();
    for (int axis = 0; axis < window.rank(); axis++) {
      Dim given = in.type(0).size(axis + 2);
      Dim size = window.reach(axis, given).minus(window.totalPad(axis));
      in.expectAtLeast(given, Dim.ONE, () -> "an image that is not empty, but " + in.operand(0));
      in.expectAtLeast(size, Dim.ONE, () -> "pads that leave a result, but has " + window.pads());
      sizes.add(size);
    }
    return sizes;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    long[] xShape = in.operand(0).shape();
    long[] yShape = in.shape();
    long[] xImage = Arrays.copyOfRange(xShape, 2, xShape.length);
    long[] yImage = Arrays.copyOfRange(yShape, 2, yShape.length);
    Window window = Window.of(in, Lists.from(Dim.listOf(in.operand(1).shape()), 2));
    int[][] taps =
        this == CONV_TRANSPOSE ? window.taps(xImage, yImage) : window.taps(yImage, xImage);
    double[] x = Matmul.centred(in, 0);
    double[] w = Matmul.centred(in, 1);
    int inputs = (int) xShape[1] / in.get(GROUPS);
    int outputs = (int) yShape[1] / in.get(GROUPS);
    int xPixels = Offsets.stride(xShape, 1);

    Tensor y = in.allocate();
    double[] sums = new double[Offsets.stride(yShape, 1)];
    for (int plane = 0; plane < yShape[0] * yShape[1]; plane++) {
      int channel = (int) (plane % yShape[1]);
      Arrays.fill(sums, in.count() == 3 ? in.operand(2).getDouble(channel) : 0);
      for (int c = 0; c < inputs; c++) {
        int source = (plane / outputs * inputs + c) * xPixels;
        int filter =
            this == CONV_TRANSPOSE
                ? (channel / outputs * inputs + c) * outputs + channel % outputs
                : channel * inputs + c;
        for (int tap = 0; tap < taps.length; tap++) {
          accumulate(sums, x, source, taps[tap], w[filter * taps.length + tap]);
        }
      }
      for (int p = 0; p < sums.length; p++) {
        y.setDouble(plane * sums.length + p, sums[p]);
      }
    }
    return y;
  }

  /**
   * Adds one tap's products. A convolution gathers through {@code tap}, and its transpose scatters.
   */
  private void accumulate(double[] sums, double[] x, int source, int[] tap, double weight) {
    for (int p = 0; p < tap.length; p++) {
      if (tap[p] == Offsets.OUTSIDE) {
        continue;
      }
      if (this == CONV_TRANSPOSE) {
        sums[tap[p]] += weight * x[source + p];
      } else {
        sums[p] += weight * x[source + tap[p]];
      }
    }
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    Formula w = in.operand(1);
    Formula g = in.gradient();
    if (in.target() == 2) {
      List<Dim> channels =
          Lists.concat(List.of(g.size(1)), Collections.nCopies(g.rank() - 2, Dim.ONE));
      return Optional.of(g.fitted(channels).reshaped(List.of(g.size(1))));
    }
    Window window = Window.of(in.call(), Lists.from(w.shape(), 2));
    OpCall ofWeights =
        in.sibling(Backward.CONV_WEIGHTS_GRADIENT).with(Pool.KERNEL, window.kernel());
    if (this == CONV) {
      return Optional.of(
          in.target() == 0
              ? g.then(in.sibling(CONV_TRANSPOSE).with(PADS, padsBack(window, x, g)), w)
              : x.then(ofWeights, g));
    }
    // What a negative pad has added depends on neither operand.
    Formula reached =
        g.cropped(window.pads().stream().map(pad -> pad.times(-1).max(Dim.ZERO)).toList());
    List<Dim> pads = window.pads().stream().map(pad -> pad.max(Dim.ZERO)).toList();
    return Optional.of(
        in.target() == 0
            ? reached.then(in.sibling(CONV).with(PADS, pads), w)
            : reached.then(ofWeights.with(PADS, pads), x));
  }

  /**
   * Returns the pads with which {@code g} spreads to the size of {@code x}, whose end a stride may
   * skip.
   */
  private static List<Dim> padsBack(Window window, Formula x, Formula g) {
    List<Dim> pads = new ArrayList<>(window.pads());
    for (int axis = 0; axis < window.rank(); axis++) {
      pads.set(
          window.rank() + axis,
          window.reach(axis, g.size(axis + 2)).minus(pads.get(axis)).minus(x.size(axis + 2)));
    }
    return pads;
  }
}
