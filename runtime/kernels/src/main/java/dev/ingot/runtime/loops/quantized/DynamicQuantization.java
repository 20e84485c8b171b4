package dev.ingot.runtime.loops.quantized;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.List;

/**
 * Writes the scale and the zero point that spread the 256 values of a byte over its operand's
 * floats and zero.
 */
public record DynamicQuantization() implements Loop {
  private static final int STEPS = 255;

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements values = operands.get(0);
    Cursor cursor = Cursor.byRows(List.of(values.layout()));
    RowBuffer row = new RowBuffer(values);
    long start = result.layout().offset();
    return () -> {
      float low = 0;
      float high = 0;
      while (cursor.next()) {
        cursor.read(0, values, row);
        for (int i = 0; i < cursor.length(); i++) {
          low = Math.min(low, row.floats[i]);
          high = Math.max(high, row.floats[i]);
        }
      }
      float step = (high - low) / STEPS;
      float scale = step == 0 ? 1 : Float.isFinite(step) ? step : Float.NaN;
      result.setFloat(start, scale);
      result.setFloat(start + 1, Math.min((int) Math.rint(-low / scale), STEPS));
    };
  }
}
