package dev.ingot.runtime.loops.reduce;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import dev.ingot.runtime.loops.pointwise.RowFunction;
import java.util.List;

/** Combines its operand into what the result holds, along the axes where the result has size 1. */
public record Accumulate(Binary function) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Cursor cursor =
        Cursor.byRows(List.of(source.layout(), result.layout().expanded(source.layout().shape())));
    RowFunction.RowUpdate combine = RowFunction.binary(function, false, result.type()).body;
    RowBuffer row = new RowBuffer(source);
    RowBuffer other = new RowBuffer(source);
    return () -> {
      while (cursor.next()) {
        cursor.read(0, source, row);
        int count = cursor.length();
        // Folding a row by halves keeps the loops vectorised, and the rounding of a sum small.
        while (cursor.stride(1) == 0 && count > 1) {
          int half = count / 2;
          count -= half;
          System.arraycopy(row.floats, count, other.floats, 0, half);
          System.arraycopy(row.longs, count, other.longs, 0, half);
          combine.apply(row, other, half);
        }
        result.read(cursor.index(1), cursor.stride(1), other, count);
        combine.apply(row, other, count);
        result.write(cursor.index(1), cursor.stride(1), row, count);
      }
    };
  }
}
