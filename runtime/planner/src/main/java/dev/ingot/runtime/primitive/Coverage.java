package dev.ingot.runtime.primitive;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The allow-list of requests that oneDNN is trusted with: the forms that the differential tests
 * cover. oneDNN 3.11 accepts many others, and computes some of them wrongly without an error.
 *
 * <p>A request outside the list gets no offer, so the lowering must restate it or take other code.
 * The list does not depend on the processor, so that any machine tests the detours that another one
 * needs.
 *
 * <p>The overrun in {@link #includesStride} and the faults with AMX are known from the fixes in
 * later versions of oneDNN, and from no test.
 */
public final class Coverage {
  private Coverage() {}

  /** Tells whether oneDNN may be asked for {@code request}. */
  static boolean includes(PrimitiveRequest request) {
    PrimitiveOp computation = request.computation();
    if (computation instanceof PrimitiveOp.Reorder) {
      return request.layout(Role.RESULT).stream().allMatch(Coverage::hasContiguousRows);
    }
    if (computation instanceof PrimitiveOp.Gemm) {
      return layouts(request).allMatch(Coverage::isTestedMatrix);
    }
    if (computation instanceof PrimitiveOp.Convolve conv && !conv.transposed()) {
      Dims sizes = request.layout(Role.SOURCE).orElseThrow().shape().from(2);
      if (!includesWindow(conv.window(), conv.kernel(), sizes, hasFloatSource(request))) {
        return false;
      }
    }
    return layouts(request).allMatch(Coverage::isDense);
  }

  /**
   * Tells whether a convolution may leave its padding to oneDNN, which fails in two ways.
   *
   * <ul>
   *   <li>For a window on padding alone it may call a kernel that it never generated, depending on
   *       how it divides the work among threads.
   *   <li>{@code brg_conv_fwd} takes a source of one frame for 2-D, and rearranges only the first
   *       frame of 8-bit or bf16 weights. It does so for one input channel with AVX-512, and for
   *       dozens with AMX.
   * </ul>
   *
   * @param f32 whether the source is in 32-bit floats
   */
  public static boolean includesPadding(
      WindowGeometry window, Dims kernel, Dims sizes, boolean f32) {
    boolean overhangsOneFrame = window.rank() == 3 && sizes.get(0) == 1 && kernel.get(0) > 1;
    return window.alwaysCoversData(sizes, kernel) && (f32 || !overhangsOneFrame);
  }

  /**
   * Tells whether a convolution may have its stride along {@code axis}. {@code brg_conv_fwd} sizes
   * its copy of the source as if no stride were above the kernel's size, and overruns it otherwise.
   * A pointwise convolution has other code.
   */
  public static boolean includesStride(WindowGeometry window, Dims kernel, Dims sizes, int axis) {
    boolean pointwise = kernel.product() == 1 && window.equals(window.withoutPads());
    return pointwise
        || window.strides().get(axis) <= kernel.get(axis)
        || window.positions(sizes, kernel).get(axis) == 1;
  }

  /**
   * Tells whether the last axis has a stride and yet only room for one window. With one input
   * channel, oneDNN's code for AVX-512 gets such a convolution wrong.
   */
  public static boolean hasIdleStride(WindowGeometry window, Dims kernel, Dims sizes) {
    int last = window.rank() - 1;
    return window.strides().get(last) > 1 && window.positions(sizes, kernel).get(last) == 1;
  }

  private static boolean includesWindow(
      WindowGeometry window, Dims kernel, Dims sizes, boolean f32) {
    return includesPadding(window, kernel, sizes, f32)
        && IntStream.range(0, window.rank())
            .allMatch(axis -> includesStride(window, kernel, sizes, axis))
        && !hasIdleStride(window, kernel, sizes);
  }

  /**
   * {@code jit:uni} merges the axes of a reorder and then, for the cache's sake, swaps the first
   * two. It does so even if there is only one, where that is long and its stride in the result is a
   * multiple of 4. It then copies one element, or divides by zero.
   */
  private static boolean hasContiguousRows(Layout layout) {
    return isDense(layout) || layout.strides().get(layout.format().innermost(layout.shape())) == 1;
  }

  /**
   * A matmul misreads many strides of two batch axes. With AMX it also reads each row of 8-bit
   * elements in whole tiles, which goes wrong where the rows have gaps between them.
   */
  private static boolean isTestedMatrix(Layout layout) {
    if (layout.rank() > 3) {
      return layout.is(MemoryFormat.rowMajor(layout.rank()));
    }
    return layout.type().bytes() > 1 || isDense(layout);
  }

  private static boolean isDense(Layout layout) {
    return layout.is(layout.format());
  }

  private static boolean hasFloatSource(PrimitiveRequest request) {
    return request.arguments().get(Role.SOURCE) instanceof Descriptor.Exact exact
        && exact.layout().type() == ElementType.F32;
  }

  private static Stream<Layout> layouts(PrimitiveRequest request) {
    return request.arguments().keySet().stream().flatMap(role -> request.layout(role).stream());
  }
}
