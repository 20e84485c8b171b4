package dev.ingot.runtime.loops.reduce;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * Sums floats along the axes where its dense result has size 1, and divides the sums. A long sum in
 * floats would outgrow the digits of its terms.
 */
public record SumInDoubles(long divisor) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Cursor cursor =
        Cursor.byRows(
            List.of(source.layout(), result.layout().at(0).expanded(source.layout().shape())));
    RowBuffer row = new RowBuffer(source);
    double[] sums = new double[Math.toIntExact(result.layout().count())];
    return () -> {
      Arrays.fill(sums, 0);
      while (cursor.next()) {
        cursor.read(0, source, row);
        int first = (int) cursor.index(1);
        int stride = (int) cursor.stride(1);
        for (int i = 0; i < cursor.length(); i++) {
          sums[first + i * stride] += row.floats[i];
        }
      }
      for (int i = 0; i < sums.length; i++) {
        result.setFloat(result.layout().offset() + i, (float) (sums[i] / divisor));
      }
    };
  }
}
