package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Ops that read an image between its pixels, at positions that are data. */
public enum Sampling implements Op {
  /**
   * {@code grid_sample(x, grid)} reads {@code x} at each point of a grid {@code [n, …, d]}. A point
   * has its coordinates from the last axis to the first, each running from -1 to 1.
   */
  GRID_SAMPLE {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectFloats();
      TensorType grid = in.type(1);
      in.expectRank(0, 3, 5);
      in.expectRank(1, x.rank(), x.rank());
      Supplier<String> expectation = () -> "a grid of points for each image, but " + in.all();
      in.expectEqual(grid.size(-1), Dim.of(x.rank() - 2), expectation);
      Dim batch = in.expectEqual(x.size(0), grid.size(0), expectation);
      expectPixels(in);
      return x.withShape(
          Lists.concat(List.of(batch, x.size(1)), grid.shape().subList(1, x.rank() - 1)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return GridSampler.evaluate(in);
    }
  },

  /**
   * {@code roi_align(x, regions, images)} cuts each region {@code [x1, y1, x2, y2]} of its image
   * into bins of {@code shape}, and pools bilinear samples in each.
   */
  ROI_ALIGN {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, ElementTypes.FLOAT);
      TensorType regions = in.expectElement(1, ElementTypes.FLOAT);
      in.expectElement(2, ElementTypes.INDICES);
      in.expectRank(0, 4, 4);
      in.expectRank(1, 2, 2);
      in.expectEqual(
          regions.size(1), Dim.of(4), () -> "regions of 4 numbers, but " + in.operand(1));
      in.expectVector(2, regions.size(0), "vector of images");
      expectPixels(in);
      List<Dim> bins = in.get(Attributes.SHAPE);
      in.expect(
          bins.size() == 2 && bins.stream().allMatch(size -> size.isAtLeast(Dim.ONE)),
          () -> "a shape of two positive sizes, but has " + bins);
      in.expect(
          in.get(SAMPLES) >= 0 && in.get(SAMPLES) <= MAX_SAMPLES,
          () -> "0 to " + MAX_SAMPLES + " samples, but has " + in.get(SAMPLES));
      return x.withShape(Lists.concat(List.of(regions.size(0), x.size(1)), bins));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return RegionSampler.evaluate(in);
    }
  },

  /**
   * {@code resize_by(x, scales, region?)} is a {@code resize} with operands for those attributes.
   */
  RESIZE_BY {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectFloats();
      in.expectVector(1, Dim.of(x.rank()), "vector of scales");
      in.expectVector(2, Dim.of(2L * x.rank()), "region");
      return in.inferAs(new OpCall(Resize.RESIZE, in.call().attributes()), 1);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return new OpCall(Resize.RESIZE, in.call().attributes())
          .with(Resize.SCALES, floats(in.operand(1)))
          .with(Resize.REGION, in.count() > 2 ? floats(in.operand(2)) : List.of())
          .evaluate(List.of(in.operand(0)));
    }
  };

  /** What {@code grid_sample} finds outside the image. */
  public enum Outside {
    ZEROS,
    BORDER,
    REFLECTION
  }

  /** How {@code roi_align} joins the samples of a bin. */
  public enum Pooling {
    AVG,
    /** The largest of all weighted pixels, as in ONNX, rather than the largest sample. */
    MAX
  }

  /** The most samples along one side of a bin. A region that needs more refuses the call. */
  public static final int MAX_SAMPLES = 1 << 12;

  public static final Attribute<Resize.Interpolation> MODE =
      Attribute.optional(
          "mode", Codec.choice(Resize.Interpolation.class), Resize.Interpolation.LINEAR);
  public static final Attribute<Outside> OUTSIDE =
      Attribute.optional("outside", Codec.choice(Outside.class), Outside.ZEROS);

  /** Whether -1 and 1 are the centres of the outermost pixels, rather than their outer edges. */
  public static final Attribute<Boolean> ALIGN_CORNERS =
      Attribute.optional("align_corners", Codec.FLAG, false);

  public static final Attribute<Pooling> POOLING =
      Attribute.optional("pooling", Codec.choice(Pooling.class), Pooling.AVG);

  /** The samples along each side of a bin, or 0 for one to each pixel. */
  public static final Attribute<Integer> SAMPLES = Attribute.optional("samples", Codec.INTEGER, 0);

  /** Takes a region's coordinates to those of the image. */
  public static final Attribute<Float> SCALE = Attribute.optional("scale", Codec.REAL, 1f);

  /** Whether a pixel's centre is half a pixel in. If not, a region also covers at least a pixel. */
  public static final Attribute<Boolean> HALF_PIXEL =
      Attribute.optional("half_pixel", Codec.FLAG, true);

  @Override
  public Signature signature() {
    return switch (this) {
      case GRID_SAMPLE -> Signature.of(2, MODE, OUTSIDE, ALIGN_CORNERS);
      case ROI_ALIGN -> Signature.of(3, Attributes.SHAPE, POOLING, SAMPLES, SCALE, HALF_PIXEL);
      case RESIZE_BY ->
          Signature.of(
                  2,
                  Attributes.SHAPE,
                  Resize.MODE,
                  Resize.COORDINATES,
                  Resize.ROUNDING,
                  Resize.CUBIC_COEFFICIENT,
                  Resize.EXCLUDE_OUTSIDE,
                  Resize.ANTIALIAS,
                  Resize.EXTRAPOLATION)
              .upTo(3);
    };
  }

  /** Returns the error for a region that needs more than {@link #MAX_SAMPLES}. */
  public static RefusedValueException tooLarge(double binSize) {
    return new RefusedValueException(
        "a region's bins are %s pixels across, and roi_align takes at most %d"
            .formatted((float) binSize, MAX_SAMPLES));
  }

  private static void expectPixels(Inference in) {
    for (Dim size : Lists.from(in.type(0).shape(), 2)) {
      in.expectAtLeast(size, Dim.ONE, () -> "pixels to sample, but " + in.operand(0));
    }
  }

  private static List<Float> floats(Tensor vector) {
    return IntStream.range(0, vector.elementCount())
        .mapToObj(i -> (float) vector.getDouble(i))
        .toList();
  }
}
