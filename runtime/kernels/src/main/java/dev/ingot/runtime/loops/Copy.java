package dev.ingot.runtime.loops;

import dev.ingot.runtime.layout.Layout;
import java.util.List;

/** Copies its operand into the result's layout. */
public record Copy() implements Loop {
  /**
   * Tells whether a copy into {@code result} costs less in Java than generating code for it would.
   */
  public static boolean isSmall(Layout result) {
    return result.symCount().isLessThan(256);
  }

  @Override
  public boolean movesRuns(Layout source, Layout result) {
    if (result.rank() == 0) {
      return false;
    }
    int axis = result.format().innermost(result.shape());
    return source.strides().has(axis, 1) && result.strides().has(axis, 1);
  }

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Cursor cursor = Cursor.byRows(List.of(result.layout(), source.layout()));
    RowBuffer row = new RowBuffer(result);
    return () -> {
      while (cursor.next()) {
        if (cursor.stride(0) == 1 && cursor.stride(1) == 1) {
          result.copyRun(cursor.index(0), source, cursor.index(1), cursor.length());
        } else {
          cursor.read(1, source, row);
          cursor.write(0, result, row);
        }
      }
    };
  }
}
