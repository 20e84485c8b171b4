package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.List;

/** Runs {@code loop} only if its first operand, of floats, has a NaN or minus infinity. */
record NanFallback(Loop loop) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Runnable fallback = loop.bind(result, operands);
    Elements source = operands.get(0);
    Cursor cursor = Cursor.byRows(List.of(source.layout()));
    RowBuffer row = new RowBuffer(source);
    return () -> {
      boolean found = false;
      while (cursor.next()) {
        cursor.read(0, source, row);
        for (int i = 0; i < cursor.length(); i++) {
          found |= !(row.floats[i] > Float.NEGATIVE_INFINITY);
        }
      }
      if (found) {
        fallback.run();
      }
    };
  }
}
