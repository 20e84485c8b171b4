package dev.ingot.runtime.loops.index;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * Picks rows of a matrix that is packed for a matmul, so that a tied embedding needs no plain copy.
 * Its operands are the panels and the row-major indices.
 *
 * @param table the matrix as it was before packing, of elements of 32 bits
 * @param width the rows of the matrix in each panel but the last
 * @param paddedRows the rows of all panels together
 */
public record PanelGather(Layout table, int width, long paddedRows) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements panels = operands.get(0);
    Elements indices = operands.get(1);
    long count = indices.layout().count();
    long length = table.shape().get(1);
    return () -> {
      long to = result.layout().offset();
      for (long i = 0; i < count; i++) {
        long row = IndexLoops.checked(indices, indices.layout().offset() + i, table, 0);
        long first = row / width * width;
        long stride = Math.min(width, paddedRows - first);
        long from = first * length + row - first;
        for (long element = 0; element < length; element++) {
          result.setLong(to++, panels.getLong(from + element * stride));
        }
      }
    };
  }

  @Override
  public boolean movesRuns(Layout source, Layout result) {
    return true;
  }

  @Override
  public boolean picksFromFirstOperand() {
    return true;
  }
}
