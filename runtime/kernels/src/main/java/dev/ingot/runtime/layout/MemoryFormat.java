package dev.ingot.runtime.layout;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;

/**
 * A way to lay out a tensor of any size without gaps.
 *
 * @param order the axes from the outermost to the innermost
 * @param block if above 1, the channels are cut into blocks of this many, the last one padded with
 *     zeros, and a block's channels are innermost
 */
public record MemoryFormat(Permutation order, int block) {
  public static MemoryFormat ordered(Permutation order) {
    return new MemoryFormat(order, 1);
  }

  public static MemoryFormat rowMajor(int rank) {
    return ordered(Permutation.identity(rank));
  }

  public static MemoryFormat channelsLast(int rank) {
    return ordered(Permutation.channelsLast(rank));
  }

  public static MemoryFormat blocked(int rank, int block) {
    return new MemoryFormat(Permutation.identity(rank), block);
  }

  public boolean isBlocked() {
    return block > 1;
  }

  /** Returns the innermost axis that has more than one element in {@code shape}, if any has. */
  public int innermost(Dims shape) {
    int position = shape.rank() - 1;
    while (position > 0 && shape.has(order.get(position), 1)) {
      position--;
    }
    return order.get(position);
  }

  public Layout of(ElementType type, Dims shape) {
    SymInt[] strides = new SymInt[shape.rank()];
    SymInt stride = SymInt.of(block);
    for (int position = shape.rank() - 1; position >= 0; position--) {
      int axis = order.get(position);
      strides[axis] = stride;
      if (shape.exceeds(axis, 1)) {
        stride =
            stride.times(
                axis == 1 && isBlocked() ? SymInt.of(blocks(shape.get(1))) : shape.sym(axis));
      }
    }
    return new Layout(type, shape, Dims.symbolic(strides), 0, block);
  }

  /** Names the format, or else lists its axes from the outermost in. */
  @Override
  public String toString() {
    int rank = order.rank();
    if (isBlocked()) {
      return "with channels in blocks of " + block;
    }
    if (order.equals(Permutation.identity(rank))) {
      return "row-major";
    }
    if (order.equals(Permutation.channelsLast(rank)) && rank > 2) {
      return "channels-last";
    }
    return rank == 2 ? "column-major" : "in axis order " + order;
  }

  long blocks(long channels) {
    return (channels + block - 1) / block;
  }
}
