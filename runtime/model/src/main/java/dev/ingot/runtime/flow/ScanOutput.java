package dev.ingot.runtime.flow;

import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;

/** Stacks one value of each iteration along a new first axis, in a buffer that doubles. */
@UsedByGeneratedCode
public final class ScanOutput {
  private final Flow flow;
  private final String node;
  private final ElementType type;
  private Tensor buffer;
  private long[] rowShape = {};
  private long rows;
  private int used;

  ScanOutput(Flow flow, String node, ElementType type) {
    this.flow = flow;
    this.node = node;
    this.type = type;
    this.buffer = Tensor.zeros(type, 0);
  }

  /** Appends a row, which must have the shape of the first. */
  public void add(Tensor row) {
    if (rows == 0) {
      rowShape = row.shape();
    } else if (!Arrays.equals(rowShape, row.shape())) {
      throw new IngotException(
          "node %s: a scan output needs one shape, but iteration 0 gave %s%s and iteration %d gives %s"
              .formatted(node, type, Arrays.toString(rowShape), rows, row));
    }
    long needed = (long) used + row.elementCount();
    if (needed > buffer.elementCount()) {
      grow(needed);
    }
    DeviceValue.onHost(row).copyTo(0, buffer, used, row.elementCount());
    used += row.elementCount();
    rows++;
  }

  /** Returns a size of the result. All are 0 if there has been no iteration. */
  public long size(int axis) {
    return axis == 0 || rows == 0 ? rows : rowShape[axis - 1];
  }

  /** Returns the rows, under the shape that the compiler has inferred. */
  public Tensor finish(long... shape) {
    flow.stacked(-buffer.byteCount());
    Tensor result = flow.allocate(node, type, shape);
    buffer.copyTo(0, result, 0, Math.min(used, result.elementCount()));
    buffer = Tensor.zeros(type, 0);
    return result;
  }

  private void grow(long needed) {
    flow.stacked(-buffer.byteCount());
    // Spare room takes at most half of what is left, as the call has other values too.
    long most = Math.min(Tensor.MAX_ELEMENTS, needed / 2 + flow.room() / type.bytes() / 2);
    Tensor larger = flow.allocate(node, type, Math.max(needed, Math.min(2 * needed, most)));
    buffer.copyTo(0, larger, 0, used);
    buffer = larger;
    flow.stacked(larger.byteCount());
  }
}
