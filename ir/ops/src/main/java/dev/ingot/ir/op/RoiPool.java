package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;

/** The pooling of regions of interest from Fast R-CNN, whose bins have whole pixels. */
public enum RoiPool implements Op {
  /**
   * {@code max_roi_pool(x, regions)} cuts each region into {@code shape} bins, and takes the
   * maximum of each, or 0 if it is empty. A region is its image's index, then left, top, right and
   * bottom.
   */
  MAX_ROI_POOL;

  /** The factor from the regions' coordinates to pixels of x. */
  public static final Attribute<Float> SCALE = Attribute.optional("scale", Codec.REAL, 1f);

  private static final int FIELDS = 5;

  /** The pixels from {@code start} up to {@code end} along one axis. */
  private record Bin(int start, int end) {}

  @Override
  public Signature signature() {
    return Signature.of(2, Attributes.SHAPE, SCALE);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.expectFloats();
    in.expectRank(0, 4, 4);
    in.expectRank(1, 2, 2);
    Dim regions = in.type(1).size(0);
    in.expectFloats(1, List.of(regions, Dim.of(FIELDS)));
    List<Dim> bins = in.get(Attributes.SHAPE);
    in.expect(
        bins.size() == 2 && bins.stream().allMatch(size -> size.isAtLeast(Dim.ONE)),
        () -> "a shape of 2 sizes above 0, but has " + bins);
    return x.withShape(Lists.concat(List.of(regions, x.size(1)), bins));
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    long[] shape = in.shape();
    return in.fromDoubles(
        i -> {
          int region = i / Offsets.stride(shape, 0);
          double image = in.operand(1).getDouble(region * FIELDS);
          if (!(image >= 0 && image < x.size(0))) {
            throw new IngotException("a region is in image " + image + " of " + x.size(0));
          }
          long plane = ((long) image) * shape[1] + i / Offsets.stride(shape, 1) % shape[1];
          Bin rows = bin(in, region, 2, i / shape[3] % shape[2]);
          Bin columns = bin(in, region, 3, i % shape[3]);
          boolean empty = rows.start >= rows.end || columns.start >= columns.end;
          double largest = empty ? 0 : Double.NEGATIVE_INFINITY;
          for (int row = rows.start; row < rows.end; row++) {
            for (int column = columns.start; column < columns.end; column++) {
              long at = (plane * x.size(2) + row) * x.size(3) + column;
              largest = Math.max(largest, x.getDouble((int) at));
            }
          }
          return largest;
        });
  }

  /** Computes in {@code f32}, as other engines do, since the rounding decides a bin's edges. */
  private static Bin bin(Evaluation in, int region, int axis, long index) {
    int field = region * FIELDS + (axis == 2 ? 2 : 1);
    double first = pixel(in, field);
    float width = (float) Math.max(pixel(in, field + 2) - first + 1, 1) / in.shape()[axis];
    double size = (double) in.operand(0).size(axis);
    return new Bin(
        (int) Math.min(Math.max(first + Math.floor(index * width), 0), size),
        (int) Math.min(Math.max(first + Math.ceil((index + 1) * width), 0), size));
  }

  /** Rounds a half away from zero. */
  private static double pixel(Evaluation in, int field) {
    float scaled = (float) in.operand(1).getDouble(field) * in.get(SCALE);
    return Math.copySign(Math.floor(Math.abs(scaled) + 0.5), scaled);
  }
}
