package dev.ingot.compiler.onnx;

import static dev.ingot.compiler.onnx.OperatorCase.of;
import static dev.ingot.tensor.ElementType.BOOL;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I64;

import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.List;
import java.util.stream.Stream;

/** Uses of the operators whose data decides a size or a position. */
final class DataDependentCases {
  private DataDependentCases() {}

  static Stream<OperatorCase> all() {
    return Stream.of(
            selections(), suppressions(), computedShapes(), computedResizes(), grids(), regions())
        .flatMap(cases -> cases);
  }

  private static Tensor longs(long... values) {
    return Tensor.of(values, values.length);
  }

  private static Tensor floats(float... values) {
    return Tensor.of(values, values.length);
  }

  private static Stream<OperatorCase> selections() {
    Tensor rows = Tensor.of(new float[] {2, 1, 0, 7, 2, 1, 0, -7}, 4, 2);
    return Stream.of(
        of(13, "NonZero").in(BOOL, 3, 4, 5),
        of(9, "NonZero").in(floats(0, Float.NaN, -0f, 3)),
        of(13, "NonZero").in(Tensor.zeros(F32, 2, 3)),
        of(13, "NonZero").in(Tensor.scalar(2)),
        of(11, "Compress").in(3, 4).in(BOOL, 9),
        of(11, "Compress", "axis", -1).in(3, 4).in(BOOL, 4),
        of(11, "Unique").in(I64, 5, 4).outputs(4),
        of(11, "Unique", "sorted", 0).in(I64, 20).outputs(4),
        of(11, "Unique", "axis", 0).in(rows).outputs(4),
        of(11, "Unique", "axis", -1, "sorted", 0).in(rows.reshape(1, 2, 4)).outputs(4));
  }

  private static Stream<OperatorCase> suppressions() {
    Tensor boxes = new RandomTensors(3).uniform(0, 9, 2, 30, 4);
    return Stream.of(
        of(11, "NonMaxSuppression").in(boxes).in(2, 3, 30).ints(Long.MAX_VALUE).floats(0.2f),
        of(10, "NonMaxSuppression", "center_point_box", 1)
            .in(boxes)
            .in(2, 3, 30)
            .ints(4)
            .floats(0.3f)
            .floats(0),
        of(11, "NonMaxSuppression")
            .in(boxes)
            .in(2, 1, 30)
            .in(longs(5))
            .in(floats(0.1f))
            .in(floats(0.2f)),
        of(11, "NonMaxSuppression").in(boxes).in(2, 1, 30).ints(5).floats(0.1f).floats(99),
        of(11, "NonMaxSuppression").in(boxes).in(Tensor.zeros(F32, 2, 1, 30)).ints(9));
  }

  private static Stream<OperatorCase> computedShapes() {
    return Stream.of(
            of(14, "Reshape").in(2, 3, 4).in(longs(0, -1, 2)),
            of(14, "Reshape", "allowzero", 1).in(0, 3).in(longs(3, 0)),
            of(13, "Expand").in(3, 1).in(longs(2, 1, 4)),
            of(13, "Tile").in(2, 3).in(longs(0, 2)),
            of(13, "ConstantOfShape").in(longs(2, 0, 3)),
            of(13, "Pad").in(3, 4).in(longs(1, -1, -2, 2)),
            of(13, "Pad", "mode", "reflect").in(3, 4).in(longs(1, 0, 0, 2)),
            of(13, "Split", "axis", 1).in(3, 4).in(longs(1, 0, 3)).outputs(3),
            of(11, "TopK").in(3, 6).in(longs(2)).outputs(2),
            of(11, "TopK").in(3, 6).in(longs(0)).outputs(2),
            of(11, "OneHot").in(I64, 5).in(Tensor.scalar(9.5f)).floats(0, 1),
            of(11, "Range").in(longs(9).reshape()).in(longs(2).reshape()).in(longs(-3).reshape()),
            of(11, "Range").in(longs(9).reshape()).in(longs(2).reshape()).scalar(I64, 3),
            of(11, "Range").scalar(F32, 0).in(Tensor.scalar(0.3f)).in(Tensor.scalar(0.1f)),
            of(11, "Range").scalar(F32, 1).in(Tensor.scalar(2.1f)).in(Tensor.scalar(0.25f)),
            of(13, "Slice").in(5, 6).ints(1).in(longs(-1)).ints(1).ints(2))
        .map(OperatorCase::fixedSizes);
  }

  private static Stream<OperatorCase> computedResizes() {
    String coordinates = "coordinate_transformation_mode";
    return Stream.of(
            of(13, "Resize", "mode", "linear").in(1, 2, 4, 5).skip().skip().in(longs(1, 2, 7, 3)),
            of(13, "Resize", "mode", "linear").in(1, 2, 4, 5).skip().in(floats(1, 1, 1.7f, 0.7f)),
            of(10, "Resize").in(1, 2, 4, 5).in(floats(1, 1, 1.7f, 0.7f)),
            of(18, "Resize", "axes", List.of(2, 3), "keep_aspect_ratio_policy", "not_larger")
                .in(1, 2, 4, 5)
                .skip()
                .skip()
                .in(longs(7, 7)),
            of(13, "Resize", "mode", "linear", coordinates, "tf_crop_and_resize")
                .in(1, 2, 4, 5)
                .in(floats(0, 0, 0.2f, 0.1f, 1, 1, 0.7f, 1.2f))
                .skip()
                .ints(1, 2, 3, 4))
        .map(OperatorCase::fixedSizes);
  }

  private static Stream<OperatorCase> grids() {
    RandomTensors random = new RandomTensors(3);
    Tensor plane = random.uniform(-3, 3, 2, 5, 3, 2);
    Stream.Builder<OperatorCase> cases = Stream.builder();
    for (String outside : List.of("zeros", "border", "reflection")) {
      for (int aligned = 0; aligned < 2; aligned++) {
        for (String mode : List.of("linear", "nearest", "cubic")) {
          cases.add(
              of(20, "GridSample", "mode", mode, "padding_mode", outside, "align_corners", aligned)
                  .in(2, 3, 4, 6)
                  .in(plane));
        }
      }
    }
    cases.add(of(16, "GridSample", "mode", "bilinear").in(2, 3, 4, 6).in(plane));
    cases.add(of(20, "GridSample").in(2, 2, 3, 4, 5).in(random.uniform(-1.2, 1.2, 2, 2, 3, 2, 3)));
    return cases.build();
  }

  private static Stream<OperatorCase> regions() {
    Tensor regions = Tensor.of(new float[] {1, 2, 9, 7, -4, -3, 30, 9, 3, 3, 3.2f, 3.1f}, 3, 4);
    return Stream.of(
            of(10, "RoiAlign", "output_height", 2, "output_width", 3),
            of(16, "RoiAlign", "output_height", 3, "spatial_scale", 0.5),
            of(16, "RoiAlign", "output_width", 2, "sampling_ratio", 2),
            of(
                16,
                "RoiAlign",
                "mode",
                "max",
                "coordinate_transformation_mode",
                "output_half_pixel"))
        .map(use -> use.in(2, 3, 8, 9).in(regions).in(longs(1, 0, 1)));
  }
}
