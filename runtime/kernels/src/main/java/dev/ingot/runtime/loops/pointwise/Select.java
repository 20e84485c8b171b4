package dev.ingot.runtime.loops.pointwise;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.ArrayList;
import java.util.List;

/** Takes each element from the second operand where the first is true, and else from the third. */
public record Select() implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    List<Layout> layouts = new ArrayList<>(List.of(result.layout()));
    operands.forEach(operand -> layouts.add(operand.layout().expanded(result.layout().shape())));
    Cursor cursor = Cursor.byRows(layouts);
    RowBuffer conditions = new RowBuffer(result);
    RowBuffer chosen = new RowBuffer(result);
    RowBuffer otherwise = new RowBuffer(result);
    return () -> {
      while (cursor.next()) {
        cursor.read(1, operands.get(0), conditions);
        cursor.read(2, operands.get(1), chosen);
        cursor.read(3, operands.get(2), otherwise);
        for (int i = 0; i < cursor.length(); i++) {
          if (conditions.longs[i] == 0) {
            chosen.floats[i] = otherwise.floats[i];
            chosen.longs[i] = otherwise.longs[i];
          }
        }
        cursor.write(0, result, chosen);
      }
    };
  }
}
