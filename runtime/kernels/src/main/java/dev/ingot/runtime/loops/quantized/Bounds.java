package dev.ingot.runtime.loops.quantized;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.List;

/** Writes the least and the greatest element of its operand, whose elements are integers. */
public record Bounds() implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements values = operands.get(0);
    Cursor cursor = Cursor.byRows(List.of(values.layout()));
    RowBuffer row = new RowBuffer(values);
    RowBuffer pair = new RowBuffer(result);
    return () -> {
      long least = Long.MAX_VALUE;
      long greatest = Long.MIN_VALUE;
      while (cursor.next()) {
        cursor.read(0, values, row);
        for (int i = 0; i < cursor.length(); i++) {
          least = Math.min(least, row.longs[i]);
          greatest = Math.max(greatest, row.longs[i]);
        }
      }
      pair.longs[0] = least;
      pair.longs[1] = greatest;
      result.write(result.layout().offset(), 1, pair, 2);
    };
  }
}
