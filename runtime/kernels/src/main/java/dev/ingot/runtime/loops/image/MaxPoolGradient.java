package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import java.util.List;

/**
 * Gives each window's gradient to its first greatest element or, as PyTorch does, to its last NaN.
 * The operands are the pooling's source, which has the result's strides, and the gradient.
 */
public record MaxPoolGradient(WindowGeometry window, Dims kernel) implements Loop {
  private static final long NONE = -1;

  /** Follows oneDNN's gradient, in which neither a NaN nor minus infinity can win. */
  public static Loop restoringNan(WindowGeometry window, Dims kernel) {
    return new NanFallback(new MaxPoolGradient(window, kernel));
  }

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Elements gradient = operands.get(1);
    Cursor elements = Cursor.byElements(result.layout());
    long[] position = new long[result.layout().rank()];
    return () -> {
      while (elements.next()) {
        result.setFloat(elements.index(0), 0);
      }
      for (long i = 0; i < gradient.layout().count(); i++) {
        long from = locate(gradient.layout(), i, position);
        long winner = winner(source, position);
        if (winner != NONE) {
          long to = result.layout().offset() + winner;
          result.setFloat(to, result.getFloat(to) + gradient.getFloat(from));
        }
      }
    };
  }

  /**
   * Sets {@code position} to that of the element with a row-major number, and returns its index.
   */
  private static long locate(Layout layout, long number, long[] position) {
    long index = layout.offset();
    long rest = number;
    for (int axis = position.length - 1; axis >= 0; axis--) {
      position[axis] = rest % layout.shape().get(axis);
      rest /= layout.shape().get(axis);
      index += position[axis] * layout.strides().get(axis);
    }
    return index;
  }

  /** Returns how far from the source's start the winner of a window lies. */
  private long winner(Elements source, long[] position) {
    long winner = NONE;
    float greatest = 0;
    for (long tap = 0; tap < kernel.product(); tap++) {
      long at = position[0] * source.stride(0) + position[1] * source.stride(1);
      boolean inside = true;
      long rest = tap;
      for (int axis = kernel.rank() - 1; axis >= 0; axis--) {
        long start = position[2 + axis] * window.strides().get(axis) - window.pads().get(axis);
        long coordinate = start + rest % kernel.get(axis) * window.dilations().get(axis);
        rest /= kernel.get(axis);
        at += coordinate * source.stride(2 + axis);
        inside &= coordinate >= 0 && coordinate < source.size(2 + axis);
      }
      float value = inside ? source.getFloat(source.layout().offset() + at) : 0;
      if (inside && (winner == NONE || value > greatest || Float.isNaN(value))) {
        winner = at;
        greatest = value;
      }
    }
    return winner;
  }
}
