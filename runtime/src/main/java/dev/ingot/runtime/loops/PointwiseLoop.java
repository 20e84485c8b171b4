package dev.ingot.runtime.loops;

import dev.ingot.runtime.layout.Layout;
import java.util.ArrayList;
import java.util.List;

/**
 * Passes its first operand through {@code stages}, in one pass over memory. Each further operand
 * belongs to the next stage that takes one, and broadcasts.
 */
public record PointwiseLoop(List<Stage> stages) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    List<Layout> layouts = new ArrayList<>(List.of(result.layout()));
    operands.forEach(operand -> layouts.add(operand.layout().expanded(result.layout().shape())));
    Cursor cursor = Cursor.byRows(layouts);
    Row running = new Row(result);
    Row other = new Row(result);
    Stage[] chain = stages.toArray(Stage[]::new);
    return () -> {
      cursor.rewind();
      while (cursor.next()) {
        cursor.read(1, operands.get(0), running);
        int next = 1;
        for (Stage stage : chain) {
          if (stage.hasOperand) {
            cursor.read(next + 1, operands.get(next), other);
            next++;
          }
          stage.body.apply(running, other, cursor.length());
        }
        cursor.write(0, result, running);
      }
    };
  }
}
