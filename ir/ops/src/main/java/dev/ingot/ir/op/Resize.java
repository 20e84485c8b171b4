package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Resampling, with the meanings that ONNX gives to its modes. */
public enum Resize implements Op {
  /** Resamples each axis to its size in {@code shape}. */
  RESIZE;

  /** How many neighbours make up a sample. */
  public enum Interpolation {
    NEAREST,
    LINEAR,
    CUBIC
  }

  /** Where in the source a position of the result lies. */
  public enum Coordinates {
    HALF_PIXEL,
    HALF_PIXEL_SYMMETRIC,
    PYTORCH_HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    TF_HALF_PIXEL_FOR_NN,
    TF_CROP_AND_RESIZE
  }

  /** Which neighbour is the nearest. */
  public enum Rounding {
    ROUND_PREFER_FLOOR,
    ROUND_PREFER_CEIL,
    FLOOR,
    CEIL
  }

  public static final Attribute<Interpolation> MODE =
      Attribute.optional("mode", Codec.choice(Interpolation.class), Interpolation.NEAREST);
  public static final Attribute<Coordinates> COORDINATES =
      Attribute.optional("coordinates", Codec.choice(Coordinates.class), Coordinates.HALF_PIXEL);
  public static final Attribute<Rounding> ROUNDING =
      Attribute.optional("rounding", Codec.choice(Rounding.class), Rounding.ROUND_PREFER_FLOOR);

  /**
   * The factor of each axis in the coordinate formula. By default it is the ratio of the sizes.
   *
   * <p>Where PyTorch and ONNX Runtime both ignore it, so does this op: with {@code align_corners},
   * in a nearest or linear resize that keeps the whole shape, and along an antialiased axis that
   * keeps its size.
   */
  public static final Attribute<List<Float>> SCALES =
      Attribute.optional("scales", Codec.listOf(Codec.REAL), List.of());

  public static final Attribute<Float> CUBIC_COEFFICIENT =
      Attribute.optional("cubic_coefficient", Codec.REAL, -0.75f);
  public static final Attribute<Boolean> EXCLUDE_OUTSIDE =
      Attribute.optional("exclude_outside", Codec.FLAG, false);
  public static final Attribute<Boolean> ANTIALIAS =
      Attribute.optional("antialias", Codec.FLAG, false);

  /** What {@code tf_crop_and_resize} crops: each axis's start, then each end, from 0 to 1. */
  public static final Attribute<List<Float>> REGION =
      Attribute.optional("region", Codec.listOf(Codec.REAL), List.of());

  /** What {@code tf_crop_and_resize} finds outside the source. */
  public static final Attribute<Float> EXTRAPOLATION =
      Attribute.optional("extrapolation", Codec.REAL, 0f);

  private static final Signature SIGNATURE =
      Signature.of(
              1,
              Attributes.SHAPE,
              MODE,
              COORDINATES,
              ROUNDING,
              SCALES,
              CUBIC_COEFFICIENT,
              EXCLUDE_OUTSIDE,
              ANTIALIAS,
              REGION,
              EXTRAPOLATION)
          .reading(List.of(Attributes.X_PERM))
          .with(Trait.KERNEL, Trait.STRIDED);

  @Override
  public Signature signature() {
    return SIGNATURE;
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.expectReals();
    List<Dim> shape = in.get(Attributes.SHAPE);
    in.expect(
        shape.size() == x.rank(),
        () -> "a size for each axis, but has " + shape + " and " + in.operand(0));
    in.expect(
        in.perAxis(SCALES, x.rank(), 1f).stream()
            .allMatch(scale -> scale > 0 && Float.isFinite(scale)),
        () -> "scales above zero, but has " + in.get(SCALES));
    in.perAxis(REGION, 2 * x.rank(), 0f);
    for (int axis = 0; axis < x.rank(); axis++) {
      Dim size = shape.get(axis);
      in.expectAtLeast(size, Dim.ZERO, () -> "no negative size in " + shape);
      if (in.get(ANTIALIAS) && !in.get(SCALES).isEmpty()) {
        // A filter is as wide as the inverse of its scale, so the scale must about fit the sizes.
        long stride = (long) Math.min(0.5 / in.get(SCALES).get(axis), Tensor.MAX_ELEMENTS + 1L);
        in.expectAtLeast(
            x.size(axis),
            size.times(stride),
            () ->
                "scales that fit "
                    + shape
                    + ", but has "
                    + in.get(SCALES)
                    + " and "
                    + in.operand(0));
      }
      if (!size.equals(x.size(axis))) {
        in.expectAtLeast(
            x.size(axis), size.min(Dim.ONE), () -> "elements to sample, but " + in.operand(0));
      }
    }
    return x.withShape(shape);
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    long[] shape = in.shape();
    AxisSampler[] samplers = new AxisSampler[shape.length];
    for (int axis = 0; axis < shape.length; axis++) {
      samplers[axis] = new AxisSampler(in.call(), axis, x.shape(), shape);
    }
    Tensor resampled = x;
    for (AxisSampler sampler : samplers) {
      resampled = sampler.apply(resampled);
    }
    Tensor y = resampled;
    int[] inside =
        Offsets.offsets(shape, (axis, i) -> samplers[axis].isOutside(i) ? Offsets.OUTSIDE : 0);
    float extrapolation = in.get(EXTRAPOLATION);
    return in.fromDoubles(i -> inside[i] == Offsets.OUTSIDE ? extrapolation : y.getDouble(i));
  }

  /**
   * Returns a resize that treats each column of a tensor {@code [size, columns, 1]} as {@code call}
   * treats {@code axis} of the shape {@code source}. The answer is at index 0 of the last axis,
   * which grows if any axis does under {@code call}, so that the {@link #SCALES} count alike.
   */
  public static OpCall alongAxis(OpCall call, List<Dim> source, int axis, Dim columns) {
    List<Dim> shape = call.get(Attributes.SHAPE);
    List<Float> scales = call.get(SCALES);
    List<Float> region = call.get(REGION);
    Dim change = Dim.ZERO;
    for (int i = 0; i < scales.size(); i++) {
      Dim growth = shape.get(i).minus(source.get(i));
      change = change.max(growth).max(growth.times(-1));
    }
    return call.with(
            Attributes.SHAPE, List.of(shape.get(axis), columns, change.min(Dim.ONE).plus(1)))
        .with(SCALES, scales.isEmpty() ? scales : List.of(scales.get(axis), 1f, 1f))
        .with(
            REGION,
            region.isEmpty()
                ? region
                : List.of(region.get(axis), 0f, 0f, region.get(source.size() + axis), 1f, 1f));
  }

  /** Along each axis a resize is a matmul, whose matrix is the resized identity. */
  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    Formula g = in.gradient();
    List<Float> scales = in.get(SCALES);
    List<Float> region = in.get(REGION);
    for (int axis = 0; axis < x.rank(); axis++) {
      Dim from = x.size(axis);
      if (from.equals(g.size(axis))
          && (scales.isEmpty() || scales.get(axis) == 1)
          && region.isEmpty()) {
        continue;
      }
      Formula positions = Formula.iota(from);
      Formula matrix =
          positions
              .reshaped(List.of(from, Dim.ONE))
              .matches(positions)
              .reshaped(List.of(from, from, Dim.ONE))
              .then(alongAxis(in.call(), x.shape(), axis, from).with(EXTRAPOLATION, 0f))
              .sliced(2, Dim.ZERO, Dim.ONE, 1)
              .reshaped(List.of(g.size(axis), from));
      List<Integer> last = new ArrayList<>(Lists.range(0, x.rank()));
      last.add(last.remove(axis));
      g =
          g.transposed(last)
              .then(Matmul.LINEAR, matrix.matrixTransposed())
              .transposed(Permutation.of(last).inverse().toList());
    }
    return Optional.of(g);
  }
}
