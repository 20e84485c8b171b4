package dev.ingot.runtime.dnnl;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/**
 * oneDNN accepts every request here, on any processor. Each that it gets wrong on some processor
 * must find no offer, and its closest harmless neighbour must.
 */
class CoverageTest {
  private static final Dims CUBE = Dims.of(3, 3, 3);
  private static final WindowGeometry CENTRED = WindowGeometry.of(3).pads(1, 1, 1, 1, 1, 1);

  @Test
  void reordersIntoRowsButNotIntoColumn() {
    assertThat(offer(intoColumns(1))).isEmpty();
    assertThat(offer(intoColumns(2))).isPresent();
  }

  @Test
  void padsOneFrameOnlyIn32BitFloats() {
    Dims frame = Dims.of(1, 8, 8);
    PrimitiveRequest floats = convolution(F32, frame, CUBE, CENTRED);
    Layout source = ((Descriptor.Exact) floats.arguments().get(Role.SOURCE)).layout();

    assertThat(offer(convolution(U8, frame, CUBE, CENTRED))).isEmpty();
    assertThat(
            TargetMachine.avx512(1)
                .oneDnn()
                .offer(floats.with(Role.SOURCE, new Descriptor.Bf16(source))))
        .isEmpty();
    assertThat(offer(floats)).isPresent();
    assertThat(offer(convolution(U8, Dims.of(2, 8, 8), CUBE, CENTRED))).isPresent();
  }

  @Test
  void stepsOverElementsOnlyIfPointwise() {
    Dims sizes = Dims.of(67, 9);
    WindowGeometry window = WindowGeometry.of(2).strides(3, 1);

    assertThat(offer(convolution(F32, sizes, Dims.of(1, 3), window))).isEmpty();
    assertThat(offer(convolution(F32, sizes, Dims.of(2, 3), window.dilations(2, 1)))).isEmpty();
    assertThat(offer(convolution(F32, sizes, Dims.of(3, 3), window))).isPresent();
    assertThat(offer(convolution(F32, sizes, Dims.of(1, 1), window))).isPresent();
  }

  @Test
  void takesNoWindowOnPaddingAlone() {
    Dims sizes = Dims.of(9);

    assertThat(offer(convolution(F32, sizes, Dims.of(3), WindowGeometry.of(1).pads(3, 0))))
        .isEmpty();
    assertThat(offer(convolution(F32, sizes, Dims.of(3), WindowGeometry.of(1).pads(2, 0))))
        .isPresent();
  }

  @Test
  void takesNoStrideForOneWindow() {
    WindowGeometry window = WindowGeometry.of(1).strides(2);

    assertThat(offer(convolution(F32, Dims.of(4), Dims.of(3), window))).isEmpty();
    assertThat(offer(convolution(F32, Dims.of(5), Dims.of(3), window))).isPresent();
  }

  @Test
  void multipliesRowsWithGapsOnlyInFloats() {
    assertThat(offer(matmul(Layout.rowMajor(U8, Dims.of(40, 90)).sliced(1, 0, 70, 1)))).isEmpty();
    assertThat(offer(matmul(Layout.rowMajor(U8, Dims.of(40, 70))))).isPresent();
    assertThat(offer(matmul(Layout.rowMajor(F32, Dims.of(40, 90)).sliced(1, 0, 70, 1))))
        .isPresent();
  }

  @Test
  void multipliesTwoBatchAxesOnlyInRowMajorOrder() {
    Dims shape = Dims.of(2, 3, 4, 5);

    assertThat(offer(matmul(MemoryFormat.channelsLast(4).of(F32, shape)))).isEmpty();
    assertThat(offer(matmul(Layout.rowMajor(F32, shape)))).isPresent();
  }

  private static PrimitiveRequest intoColumns(int width) {
    Layout columns = Layout.rowMajor(F32, Dims.of(8191, 4)).sliced(1, 0, width, 1).normalized();
    return PrimitiveRequest.reorder(
        Descriptor.of(Layout.rowMajor(F32, columns.shape())), Descriptor.of(columns));
  }

  private static PrimitiveRequest convolution(
      ElementType type, Dims sizes, Dims kernel, WindowGeometry window) {
    MemoryFormat format = MemoryFormat.channelsLast(2 + sizes.rank());
    Dims result = Dims.of(1, 64).append(window.positions(sizes, kernel));
    return request(
        new PrimitiveOp.Convolve(window, kernel, false),
        format.of(type, Dims.of(1, 1).append(sizes)),
        Dims.of(64, 1).append(kernel),
        format.of(type, result));
  }

  private static PrimitiveRequest matmul(Layout a) {
    return request(
        new PrimitiveOp.Gemm(),
        a,
        a.shape().dropLast(2).append(a.shape().fromEnd(1), 16),
        Layout.rowMajor(a.type(), a.shape().dropLast(1).append(16)));
  }

  private static PrimitiveRequest request(
      PrimitiveOp computation, Layout source, Dims weights, Layout result) {
    boolean floats = source.type() == F32;
    return new PrimitiveRequest(
        computation,
        Map.of(
            Role.SOURCE, Descriptor.of(source),
            Role.WEIGHTS, new Descriptor.Any(floats ? F32 : I8, weights),
            Role.RESULT, Descriptor.of(result.with(floats ? F32 : I32))),
        List.of());
  }

  private static Optional<Offer> offer(PrimitiveRequest request) {
    return new HostLibrary().offer(request);
  }
}
