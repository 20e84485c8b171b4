package dev.ingot.runtime.loops.pointwise;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * Passes its first operand through {@code postOps}, in one pass over memory. Each further operand
 * belongs to the next post-op that takes one, and broadcasts.
 */
public record PointwiseLoop(List<PostOp> postOps) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    List<Layout> layouts = new ArrayList<>(List.of(result.layout()));
    operands.forEach(operand -> layouts.add(operand.layout().expanded(result.layout().shape())));
    Cursor cursor = Cursor.byRows(layouts);
    RowBuffer running = new RowBuffer(result);
    RowBuffer other = new RowBuffer(result);
    RowFunction[] functions = new RowFunction[postOps.size()];
    for (int i = 0; i < functions.length; i++) {
      functions[i] =
          RowFunction.of(
              postOps.get(i), i == 0 ? operands.get(0).type() : functions[i - 1].resultType);
    }
    return () -> {
      cursor.rewind();
      while (cursor.next()) {
        cursor.read(1, operands.get(0), running);
        int next = 1;
        for (RowFunction function : functions) {
          if (function.hasOperand) {
            cursor.read(next + 1, operands.get(next), other);
            next++;
          }
          function.body.apply(running, other, cursor.length());
        }
        cursor.write(0, result, running);
      }
    };
  }
}
