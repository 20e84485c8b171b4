package dev.ingot.compiler.onnx;

import static dev.ingot.compiler.onnx.OperatorCase.of;

import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Uses of convolutions, pools and resampling, over grids of their attributes. */
final class WindowCases {
  private WindowCases() {}

  static Stream<OperatorCase> all() {
    List<OperatorCase> cases = new ArrayList<>();
    for (int stride = 1; stride <= 3; stride++) {
      for (String padding : List.of("VALID", "SAME_UPPER", "SAME_LOWER")) {
        addAutoPadded(cases, padding, List.of(stride, 2));
      }
      for (int ceil = 0; ceil <= 1; ceil++) {
        addPools(cases, ceil, List.of(stride, 2));
      }
    }
    for (String coordinates :
        List.of(
            "half_pixel",
            "half_pixel_symmetric",
            "pytorch_half_pixel",
            "asymmetric",
            "align_corners")) {
      addResizes(cases, coordinates);
      addSlightResizes(cases, coordinates);
    }
    return Stream.concat(cases.stream(), others());
  }

  private static void addAutoPadded(
      List<OperatorCase> cases, String padding, List<Integer> strides) {
    Object[] window = {"auto_pad", padding, "strides", strides, "kernel_shape", List.of(4, 3)};
    cases.add(of(11, "Conv", window).in(2, 3, 7, 6).weight(2, 3, 4, 3).weight(2));
    cases.add(of(11, "ConvTranspose", window).in(2, 3, 4, 5).weight(3, 2, 4, 3));
    cases.add(of(8, "MaxPool", window).in(2, 2, 7, 6).outputs(2));
    cases.add(of(7, "AveragePool", window).in(2, 2, 7, 6));
  }

  private static void addPools(List<OperatorCase> cases, int ceil, List<Integer> strides) {
    for (int flag = 0; flag <= 1; flag++) {
      List<Object> window =
          List.of(
              "ceil_mode",
              ceil,
              "strides",
              strides,
              "kernel_shape",
              List.of(3, 2),
              "pads",
              List.of(1, 0, flag, 1),
              "dilations",
              List.of(1, 1 + flag));
      cases.add(of(12, "MaxPool", with(window, "storage_order", flag)).in(2, 2, 8, 6).outputs(2));
      cases.add(of(19, "AveragePool", with(window, "count_include_pad", 0)).in(2, 2, 8, 6));
      cases.add(of(19, "AveragePool", with(window, "count_include_pad", 1)).in(2, 2, 7, 5));
    }
  }

  private static void addResizes(List<OperatorCase> cases, String coordinates) {
    List<Object> base = List.of("coordinate_transformation_mode", coordinates);
    for (String mode : List.of("nearest", "linear", "cubic")) {
      Object[] attributes = with(base, "mode", mode);
      cases.add(of(19, "Resize", attributes).in(1, 2, 5, 7).skip().floats(1, 1, 1.7f, 0.65f));
      cases.add(of(19, "Resize", attributes).in(1, 2, 5, 7).skip().skip().ints(1, 2, 8, 3));
    }
    for (String rounding : List.of("floor", "ceil", "round_prefer_ceil")) {
      Object[] attributes = with(base, "nearest_mode", rounding);
      cases.add(of(19, "Resize", attributes).in(1, 2, 4, 6).skip().floats(1, 1, 2, 0.5f));
    }
  }

  /** Scales so near 1 that all axes keep their sizes, or only one does. */
  private static void addSlightResizes(List<OperatorCase> cases, String coordinates) {
    List<Object> base = List.of("coordinate_transformation_mode", coordinates);
    Object[] floor = with(base, "nearest_mode", "floor");
    for (int width : List.of(8, 24)) {
      for (Object[] attributes :
          List.of(
              floor, with(base, "mode", "linear"), with(base, "mode", "linear", "antialias", 1))) {
        cases.add(of(19, "Resize", attributes).in(1, 2, 6, width).skip().floats(1, 1, 1.1f, 1.1f));
      }
      cases.add(of(19, "Resize", floor).in(ElementType.I32, 6, width).skip().floats(1.1f, 1.1f));
    }
  }

  private static Stream<OperatorCase> others() {
    List<Integer> twos = List.of(2, 2);
    return Stream.of(
        of(7, "Conv", "dilations", List.of(2), "pads", List.of(3, 0)).in(2, 3, 9).weight(4, 3, 2),
        of(22, "Conv", "group", 2).in(1, 4, 3, 4, 5).in(6, 2, 2, 1, 3).in(6),
        of(11, "Conv", "auto_pad", "SAME_UPPER", "strides", List.of(3)).in(1, 2, 9).weight(2, 2, 1),
        of(7, "ConvTranspose", "strides", twos, "output_padding", List.of(1, 0), "group", 2)
            .in(2, 4, 3, 3)
            .weight(4, 3, 3, 2)
            .weight(6),
        of(11, "ConvTranspose", "pads", List.of(2, 1), "dilations", List.of(2))
            .in(1, 2, 5)
            .weight(2, 3, 3),
        of(11, "ConvTranspose", "strides", twos, "output_shape", List.of(6, 8))
            .in(1, 2, 3, 3)
            .weight(2, 2, 3, 3),
        of(12, "MaxPool", "kernel_shape", twos).in(ElementType.I8, 1, 2, 4, 3),
        of(12, "MaxPool", "kernel_shape", List.of(2, 2, 2), "storage_order", 1)
            .in(2, 2, 3, 4, 5)
            .outputs(2),
        of(7, "GlobalAveragePool").in(2, 3, 4, 5),
        of(7, "GlobalMaxPool").in(2, 3, 4),
        of(7, "Upsample", "scales", List.of(1.0, 1.0, 2.0, 1.5)).in(1, 2, 3, 5),
        of(9, "Upsample", "mode", "linear").in(1, 2, 3, 5).floats(1, 1, 2, 3),
        of(10, "Resize").in(1, 2, 5, 5).floats(1, 1, 0.6f, 1.5f),
        of(10, "Resize", "mode", "linear").in(1, 2, 10, 5).floats(1, 1, 0.7f, 2),
        of(11, "Resize", "mode", "linear", "coordinate_transformation_mode", "align_corners")
            .in(1, 2, 3, 4)
            .floats()
            .floats()
            .ints(1, 2, 7, 1),
        of(11, "Resize", "coordinate_transformation_mode", "tf_half_pixel_for_nn")
            .in(1, 1, 5, 7)
            .floats()
            .floats()
            .ints(1, 1, 3, 4),
        of(13, "Resize", "mode", "cubic", "cubic_coeff_a", -0.5, "exclude_outside", 1)
            .in(1, 1, 4, 4)
            .skip()
            .floats(1, 1, 2, 2),
        of(18, "Resize", "mode", "linear", "antialias", 1, "axes", List.of(3, 2))
            .in(1, 2, 9, 8)
            .skip()
            .skip()
            .ints(3, 4),
        of(18, "Resize", "keep_aspect_ratio_policy", "not_smaller", "axes", List.of(2, 3))
            .in(1, 1, 2, 4)
            .skip()
            .skip()
            .ints(6, 7)
            .fixedSizes(),
        of(
                13,
                "Resize",
                "mode",
                "linear",
                "coordinate_transformation_mode",
                "tf_crop_and_resize",
                "extrapolation_value",
                9.0)
            .in(1, 1, 4, 4)
            .floats(0, 0, 0.4f, 0.6f, 1, 1, 1.2f, 1.7f)
            .skip()
            .ints(1, 1, 3, 3),
        of(13, "Resize").in(ElementType.U8, 1, 1, 3, 4).skip().floats(1, 1, 2, 2),
        of(13, "Resize").in(Tensor.of(new int[] {1 << 30 | 1, 2, 3}, 1, 3)).skip().floats(1, 2.5f));
  }

  private static Object[] with(List<Object> attributes, Object... more) {
    return Lists.concat(attributes, List.of(more)).toArray();
  }
}
