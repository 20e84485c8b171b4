package dev.ingot.runtime.loops.quantized;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.List;

/**
 * Subtracts the zero points in its second operand from the 8-bit weights in its first, and writes
 * each difference as {@code parts} nearly equal terms. The parts follow each other along {@code
 * axis}.
 */
public record SplitWeights(int axis, int parts) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements weights = operands.get(0);
    Elements zeroPoints = operands.get(1);
    long size = weights.size(axis);
    Cursor cursor =
        Cursor.byRows(
            List.of(
                result.layout().sliced(axis, 0, size, 1),
                weights.layout(),
                zeroPoints.layout().expanded(weights.layout().shape())));
    RowBuffer values = new RowBuffer(weights);
    RowBuffer zeros = new RowBuffer(weights);
    RowBuffer terms = new RowBuffer(weights);
    return () -> {
      while (cursor.next()) {
        cursor.read(1, weights, values);
        cursor.read(2, zeroPoints, zeros);
        for (int part = 0; part < parts; part++) {
          for (int i = 0; i < cursor.length(); i++) {
            terms.longs[i] = Math.floorDiv((int) (values.longs[i] - zeros.longs[i]) + part, parts);
          }
          result.write(
              cursor.index(0) + part * size * result.stride(axis),
              cursor.stride(0),
              terms,
              cursor.length());
        }
      }
    };
  }
}
