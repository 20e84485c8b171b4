package dev.ingot.runtime.dnnl;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.program.Window;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * oneDNN accepts every request here, on any processor. Each that it gets wrong on some processor
 * must find no offer, and its closest harmless neighbour must.
 */
class CoverageTest {
  private static final Dims CUBE = Dims.of(3, 3, 3);
  private static final Window CENTRED = Window.of(3).pads(1, 1, 1, 1, 1, 1);

  @Test
  void reordersIntoRowsButNotIntoColumn() {
    assertThat(intoColumns(1).offer()).isEmpty();
    assertThat(intoColumns(2).offer()).isPresent();
  }

  @Test
  void padsOneFrameOnlyIn32BitFloats() {
    Dims frame = Dims.of(1, 8, 8);
    Request floats = convolution(F32, frame, CUBE, CENTRED);
    Layout source = ((Descriptor.Exact) floats.arguments().get(Role.SOURCE)).layout();

    assertThat(convolution(U8, frame, CUBE, CENTRED).offer()).isEmpty();
    assertThat(Coverage.includes(floats.with(Role.SOURCE, new Descriptor.Bf16(source)))).isFalse();
    assertThat(floats.offer()).isPresent();
    assertThat(convolution(U8, Dims.of(2, 8, 8), CUBE, CENTRED).offer()).isPresent();
  }

  @Test
  void stepsOverElementsOnlyIfPointwise() {
    Dims sizes = Dims.of(67, 9);
    Window window = Window.of(2).strides(3, 1);

    assertThat(convolution(F32, sizes, Dims.of(1, 3), window).offer()).isEmpty();
    assertThat(convolution(F32, sizes, Dims.of(2, 3), window.dilations(2, 1)).offer()).isEmpty();
    assertThat(convolution(F32, sizes, Dims.of(3, 3), window).offer()).isPresent();
    assertThat(convolution(F32, sizes, Dims.of(1, 1), window).offer()).isPresent();
  }

  @Test
  void takesNoWindowOnPaddingAlone() {
    Dims sizes = Dims.of(9);

    assertThat(convolution(F32, sizes, Dims.of(3), Window.of(1).pads(3, 0)).offer()).isEmpty();
    assertThat(convolution(F32, sizes, Dims.of(3), Window.of(1).pads(2, 0)).offer()).isPresent();
  }

  @Test
  void takesNoStrideForOneWindow() {
    Window window = Window.of(1).strides(2);

    assertThat(convolution(F32, Dims.of(4), Dims.of(3), window).offer()).isEmpty();
    assertThat(convolution(F32, Dims.of(5), Dims.of(3), window).offer()).isPresent();
  }

  @Test
  void multipliesRowsWithGapsOnlyInFloats() {
    assertThat(matmul(Layout.rowMajor(U8, Dims.of(40, 90)).sliced(1, 0, 70, 1)).offer()).isEmpty();
    assertThat(matmul(Layout.rowMajor(U8, Dims.of(40, 70))).offer()).isPresent();
    assertThat(matmul(Layout.rowMajor(F32, Dims.of(40, 90)).sliced(1, 0, 70, 1)).offer())
        .isPresent();
  }

  @Test
  void multipliesTwoBatchAxesOnlyInRowMajorOrder() {
    Dims shape = Dims.of(2, 3, 4, 5);

    assertThat(matmul(Format.channelsLast(4).of(F32, shape)).offer()).isEmpty();
    assertThat(matmul(Layout.rowMajor(F32, shape)).offer()).isPresent();
  }

  private static Request intoColumns(int width) {
    Layout columns = Layout.rowMajor(F32, Dims.of(8191, 4)).sliced(1, 0, width, 1).normalized();
    return Request.reorder(
        Descriptor.of(Layout.rowMajor(F32, columns.shape())), Descriptor.of(columns));
  }

  private static Request convolution(ElementType type, Dims sizes, Dims kernel, Window window) {
    Format format = Format.channelsLast(2 + sizes.rank());
    Dims result = Dims.of(1, 64).append(window.positions(sizes, kernel));
    return request(
        new Computation.Convolve(window, kernel, false),
        format.of(type, Dims.of(1, 1).append(sizes)),
        Dims.of(64, 1).append(kernel),
        format.of(type, result));
  }

  private static Request matmul(Layout a) {
    return request(
        new Computation.Multiply(),
        a,
        a.shape().dropLast(2).append(a.shape().fromEnd(1), 16),
        Layout.rowMajor(a.type(), a.shape().dropLast(1).append(16)));
  }

  private static Request request(
      Computation computation, Layout source, Dims weights, Layout result) {
    boolean floats = source.type() == F32;
    return new Request(
        computation,
        Map.of(
            Role.SOURCE, Descriptor.of(source),
            Role.WEIGHTS, new Descriptor.Any(floats ? F32 : I8, weights),
            Role.RESULT, Descriptor.of(result.with(floats ? F32 : I32))),
        List.of());
  }
}
