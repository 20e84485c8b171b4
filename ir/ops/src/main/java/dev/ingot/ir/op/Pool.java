package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.DILATIONS;
import static dev.ingot.ir.op.Attributes.PADS;
import static dev.ingot.ir.op.Attributes.STRIDES;
import static dev.ingot.ir.op.Attributes.X_PERM;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Pooling over one to three spatial axes of {@code [batch, channels, spatial...]}. */
public enum Pool implements Op {
  /** Padding never wins. */
  MAX_POOL,
  /**
   * Divides by the taps that fall on the image or on its {@code counted_pads}, and is zero without
   * any.
   */
  AVG_POOL;

  public static final Attribute<List<Dim>> KERNEL =
      Attribute.required("kernel", Codec.listOf(Codec.SIZE));

  /** The part of each pad, next to the image, that counts as zeros in an average. */
  public static final Attribute<List<Dim>> COUNTED_PADS = Attribute.padding("counted_pads");

  @Override
  public Signature signature() {
    Signature plain =
        this == MAX_POOL
            ? Signature.of(1, KERNEL, STRIDES, DILATIONS, PADS)
            : Signature.of(1, KERNEL, STRIDES, DILATIONS, PADS, COUNTED_PADS);
    return plain.reading(List.of(X_PERM)).with(Trait.KERNEL, Trait.STRIDED);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x =
        in.expectElement(
            0,
            this == MAX_POOL
                ? Lists.concat(ElementTypes.REALS, ElementTypes.BYTES)
                : ElementTypes.REALS);
    in.expectRank(0, 3, 2 + Window.MAX_RANK);
    List<Dim> kernel = in.get(KERNEL);
    in.expect(
        kernel.size() == x.rank() - 2,
        () -> "a kernel size for each spatial axis, but has " + kernel + " and " + in.operand(0));
    Window window = Window.of(in, kernel);
    List<Dim> counted = in.perAxis(COUNTED_PADS, window.pads().size(), Dim.ZERO);
    for (int i = 0; i < counted.size(); i++) {
      Dim pad = window.pads().get(i);
      in.expectAtLeast(counted.get(i), Dim.ZERO, () -> "no negative counted_pads");
      in.expectAtLeast(pad, counted.get(i), () -> "no negative pad, and counted_pads within pads");
      in.expectAtLeast(
          window.extent(i % window.rank()),
          pad.plus(1),
          () -> "pads smaller than its window, but has " + window.pads());
    }
    return x.withShape(Lists.concat(x.shape().subList(0, 2), window.positions(in)));
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    long[] image = Arrays.copyOfRange(x.shape(), 2, x.rank());
    long[] positions = Arrays.copyOfRange(in.shape(), 2, x.rank());
    Window window = Window.of(in, in.get(KERNEL));
    int[][] taps = window.taps(positions, image);
    int[] divisors = divisors(in, window, positions, image);
    int pixels = Offsets.stride(x.shape(), 1);
    double lowest =
        x.elementType().isFloat()
            ? Double.NEGATIVE_INFINITY
            : (double) Numbers.lowest(x.elementType());
    return in.fromDoubles(
        i -> {
          int position = i % divisors.length;
          double sum = 0;
          double max = lowest;
          for (int[] tap : taps) {
            if (tap[position] != Offsets.OUTSIDE) {
              double value = x.getDouble(i / divisors.length * pixels + tap[position]);
              sum += value;
              max = Math.max(max, value);
            }
          }
          return this == MAX_POOL ? max : sum / Math.max(divisors[position], 1);
        });
  }

  /** Counts each position's taps on the image grown by its counted pads. */
  private static int[] divisors(Evaluation in, Window window, long[] positions, long[] image) {
    int rank = window.rank();
    List<Dim> counted = Lists.orCopies(in.get(COUNTED_PADS), 2 * rank, Dim.ZERO);
    List<Dim> uncounted = new ArrayList<>();
    for (int i = 0; i < 2 * rank; i++) {
      uncounted.add(window.pads().get(i).minus(counted.get(i)));
    }
    long[] grown = new long[rank];
    Arrays.setAll(grown, i -> image[i] + counted.get(i).value() + counted.get(i + rank).value());
    int[] divisors = new int[Offsets.count(positions, 0, rank)];
    Window inner = new Window(window.kernel(), window.strides(), window.dilations(), uncounted);
    for (int[] tap : inner.taps(positions, grown)) {
      for (int p = 0; p < tap.length; p++) {
        divisors[p] += tap[p] == Offsets.OUTSIDE ? 0 : 1;
      }
    }
    return divisors;
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    if (this == MAX_POOL) {
      return Optional.of(x.then(in.sibling(Backward.MAX_POOL_GRADIENT), in.gradient()));
    }
    // Counted pads act as a part of the image.
    Window window = Window.of(in.call(), in.get(KERNEL));
    List<Dim> counted = Lists.orCopies(in.get(COUNTED_PADS), 2 * window.rank(), Dim.ZERO);
    List<Dim> grown = new ArrayList<>(x.shape());
    List<Dim> uncounted = new ArrayList<>();
    for (int i = 0; i < counted.size(); i++) {
      int axis = 2 + i % window.rank();
      grown.set(axis, grown.get(axis).plus(counted.get(i)));
      uncounted.add(window.pads().get(i).minus(counted.get(i)));
    }
    OpCall spread = in.sibling(Backward.AVG_POOL_GRADIENT).with(PADS, uncounted);
    return Optional.of(Formula.of(0).expanded(grown).then(spread, in.gradient()).cropped(counted));
  }
}
