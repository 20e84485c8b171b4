package dev.ingot.runtime.loops.reduce;

import dev.ingot.ir.op.Scoring;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.tensor.ElementType;
import java.util.List;

/**
 * Turns the products of queries and keys into an attention's weights, where no JIT kernel does. The
 * products and the result are row-major, and a second operand is a mask of their shape.
 */
public record AttentionSoftmax(Scoring scoring) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Layout layout = result.layout();
    int last = layout.rank() - 1;
    long queries = result.size(last - 1);
    float[] row = new float[(int) result.size(last)];
    Elements mask = operands.get(operands.size() - 1);
    Cursor rows =
        Cursor.byElements(
            layout.sliced(last, 0, 1, 1),
            operands.get(0).layout().sliced(last, 0, 1, 1),
            mask.layout().sliced(last, 0, 1, 1));
    return () -> {
      for (long number = 0; rows.next(); number++) {
        operands.get(0).read(rows.index(1), row);
        score(row, row.length - queries + number % queries);
        if (operands.size() > 1) {
          mask(row, mask, rows.index(2), mask.stride(last));
        }
        normalize(row);
        result.write(rows.index(0), row);
      }
    };
  }

  private void score(float[] row, long position) {
    float cap = scoring.softcap();
    long first = scoring.firstKey(position);
    long end = scoring.endKey(position);
    for (int key = 0; key < row.length; key++) {
      float scaled = row[key] * scoring.scale();
      boolean visible = key >= first && key < end;
      row[key] =
          !visible ? scoring.fill() : cap > 0 ? (float) (cap * Math.tanh(scaled / cap)) : scaled;
    }
  }

  private void mask(float[] row, Elements mask, long start, long stride) {
    boolean selects = mask.layout().type() == ElementType.BOOL;
    for (int key = 0; key < row.length; key++) {
      long at = start + key * stride;
      if (!selects) {
        row[key] += mask.getFloat(at);
      } else if (mask.getLong(at) == 0) {
        row[key] = scoring.fill();
      }
    }
  }

  private void normalize(float[] row) {
    float max = Float.NEGATIVE_INFINITY;
    for (float score : row) {
      max = Math.max(max, score);
    }
    double sum = 0;
    for (int key = 0; key < row.length; key++) {
      row[key] = (float) Math.exp(row[key] - max);
      sum += row[key];
    }
    boolean zeros = scoring.nanToZero() && Double.isNaN(sum);
    for (int key = 0; key < row.length; key++) {
      row[key] = zeros ? 0 : (float) (row[key] / sum);
    }
  }
}
