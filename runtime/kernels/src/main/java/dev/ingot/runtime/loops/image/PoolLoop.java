package dev.ingot.runtime.loops.image;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import dev.ingot.runtime.loops.pointwise.RowFunction;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Any pooling, for the windows that oneDNN has no fast code for. It takes channels as rows. */
public final class PoolLoop implements Runnable {
  private final Elements result;
  private final Elements source;
  private final WindowGeometry window;
  private final Dims kernel;

  /** The padding that counts in a mean's divisor, or null to take the maximum. */
  private final @Nullable Dims countedPads;

  private final Cursor channels;
  private final RowFunction.RowUpdate maximum;
  private final RowBuffer folded;
  private final double[] sums;
  private final RowBuffer row;
  private final long[] starts;

  private PoolLoop(
      Elements result,
      Elements source,
      WindowGeometry window,
      Dims kernel,
      @Nullable Dims countedPads) {
    this.result = result;
    this.source = source;
    this.window = window;
    this.kernel = kernel;
    this.countedPads = countedPads;
    this.channels =
        Cursor.byRows(List.of(firstPixel(result.layout()), firstPixel(source.layout())));
    this.maximum = RowFunction.binary(Binary.MAX, false, result.type()).body;
    this.folded = new RowBuffer(result);
    this.sums = new double[folded.floats.length];
    this.row = new RowBuffer(result);
    this.starts = new long[window.rank()];
  }

  public static Loop max(WindowGeometry window, Dims kernel) {
    return (result, operands) -> new PoolLoop(result, operands.get(0), window, kernel, null);
  }

  public static Loop average(WindowGeometry window, Dims kernel, Dims countedPads) {
    return (result, operands) -> new PoolLoop(result, operands.get(0), window, kernel, countedPads);
  }

  /**
   * Follows oneDNN's max pooling of floats, which passes over NaN and minus infinity. If the source
   * has either, all is computed again.
   */
  public static Loop restoringNan(WindowGeometry window, Dims kernel) {
    return new NanFallback(max(window, kernel));
  }

  @Override
  public void run() {
    long pixels = 1;
    for (int axis = 0; axis < starts.length; axis++) {
      pixels *= result.size(2 + axis);
    }
    while (channels.next()) {
      for (long pixel = 0; pixel < pixels; pixel++) {
        long to = channels.index(0);
        long rest = pixel;
        for (int axis = starts.length - 1; axis >= 0; axis--) {
          long position = rest % result.size(2 + axis);
          rest /= result.size(2 + axis);
          to += position * result.stride(2 + axis);
          starts[axis] = position * window.strides().get(axis) - window.pads().get(axis);
        }
        foldWindow();
        result.write(to, channels.stride(0), folded, channels.length());
      }
    }
  }

  private void foldWindow() {
    int count = channels.length();
    Arrays.fill(folded.floats, 0, count, Float.NEGATIVE_INFINITY);
    Arrays.fill(sums, 0, count, 0);
    Arrays.fill(folded.longs, 0, count, result.type() == ElementType.I8 ? Byte.MIN_VALUE : 0);
    long divisor = 0;
    for (long tap = 0; tap < kernel.product(); tap++) {
      long from = channels.index(1);
      boolean inside = true;
      boolean counted = true;
      long rest = tap;
      for (int axis = starts.length - 1; axis >= 0; axis--) {
        long position = starts[axis] + rest % kernel.get(axis) * window.dilations().get(axis);
        long size = source.size(2 + axis);
        rest /= kernel.get(axis);
        from += position * source.stride(2 + axis);
        inside &= position >= 0 && position < size;
        counted &=
            countedPads != null
                && position >= -countedPads.get(axis)
                && position < size + countedPads.get(starts.length + axis);
      }
      divisor += counted ? 1 : 0;
      if (inside) {
        source.read(from, channels.stride(1), row, count);
        fold(count);
      }
    }
    for (int i = 0; i < count && countedPads != null; i++) {
      folded.floats[i] = (float) (sums[i] / Math.max(1, divisor));
    }
  }

  private void fold(int count) {
    if (countedPads == null) {
      maximum.apply(folded, row, count);
      return;
    }
    for (int i = 0; i < count; i++) {
      sums[i] += row.floats[i];
    }
  }

  private static Layout firstPixel(Layout layout) {
    return new Layout(
        layout.type(),
        layout.shape().range(0, 2),
        layout.strides().range(0, 2),
        layout.offset(),
        1);
  }
}
