package dev.ingot.compiler.onnx;

import static dev.ingot.compiler.onnx.OperatorCase.of;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I64;

import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.stream.Stream;

/**
 * Uses of the operators on signals and on patches of images. A short transform is a product with
 * fixed sizes, and a {@code dft} with symbols.
 */
final class SignalCases {
  private SignalCases() {}

  static Stream<OperatorCase> all() {
    return Stream.of(transforms(), windows(), patches()).flatMap(cases -> cases);
  }

  private static Stream<OperatorCase> transforms() {
    return Stream.of(
        of(17, "DFT").in(2, 8, 3, 1),
        of(17, "DFT", "inverse", 1, "axis", 2).in(2, 3, 6, 2),
        of(20, "DFT", "onesided", 1).in(2, 7, 1).skip().scalar(I64, 1),
        of(20, "DFT").in(2, 5, 2).scalar(I64, 8).scalar(I64, -2),
        of(20, "DFT").in(2, 9, 2).scalar(I64, 4).scalar(I64, 1),
        of(17, "STFT").in(2, 45, 1).scalar(I64, 6).weight(16),
        of(17, "STFT", "onesided", 0).in(1, 30, 1).scalar(I64, 5).skip().scalar(I64, 7));
  }

  private static Stream<OperatorCase> windows() {
    return Stream.of(
        of(17, "HannWindow").scalar(I64, 10),
        of(17, "HammingWindow", "periodic", 0).scalar(I64, 9),
        of(17, "BlackmanWindow").scalar(I64, 12),
        of(17, "MelWeightMatrix")
            .scalar(I64, 20)
            .scalar(I64, 128)
            .scalar(I64, 16_000)
            .scalar(F32, 20)
            .scalar(F32, 7600));
  }

  private static Stream<OperatorCase> patches() {
    Tensor picks = Tensor.of(new long[] {5, 2, 8, 15, 16, 19, 29, 30}, 1, 2, 2, 2);
    Tensor regions =
        Tensor.of(new float[] {1, 1, 3, 13, 9, 0, -4, 5, 5, 30, 0, 40, 0, 50, 5}, 3, 5);
    List<Integer> two = List.of(2, 2);
    return Stream.of(
        of(20, "AffineGrid").in(2, 2, 3).ints(2, 3, 4, 5),
        of(20, "AffineGrid", "align_corners", 1).in(2, 3, 4).ints(2, 1, 3, 4, 5),
        of(18, "CenterCropPad", "axes", List.of(-1, 0)).in(4, 2, 8).ints(5, 7),
        of(18, "Col2Im").in(2, 10, 5).ints(5, 5).ints(1, 5),
        of(
                18,
                "Col2Im",
                "strides",
                List.of(2, 1),
                "dilations",
                List.of(1, 2),
                "pads",
                List.of(1, 0, 0, 1))
            .in(1, 8, 12)
            .ints(5, 5)
            .ints(2, 2),
        of(11, "MaxUnpool", "kernel_shape", two, "strides", two).in(1, 2, 2, 2).in(picks),
        of(11, "MaxUnpool", "kernel_shape", two, "strides", two)
            .in(1, 2, 2, 2)
            .in(picks)
            .ints(1, 2, 5, 5),
        of(11, "MaxRoiPool", "pooled_shape", List.of(2, 3), "spatial_scale", 0.5)
            .in(2, 3, 8, 9)
            .in(regions),
        of(18, "LpPool", "kernel_shape", List.of(3, 2), "pads", List.of(1, 0, 1, 1)).in(1, 2, 5, 6),
        of(18, "LpPool", "kernel_shape", List.of(3), "strides", List.of(2), "p", 3, "ceil_mode", 1)
            .in(1, 2, 8),
        of(11, "GlobalLpPool", "p", 1).in(2, 3, 4, 5),
        of(9, "ImageScaler", "scale", 0.5, "bias", List.of(1.0, 2.0, 3.0)).in(2, 3, 4, 5),
        of(9, "Crop", "border", List.of(1, 2, 0, 1)).in(1, 2, 6, 5),
        of(9, "Crop", "border", List.of(1, 2, 0, 0), "scale", List.of(3, 2)).in(1, 2, 6, 5));
  }
}
