package dev.ingot.runtime.state;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.lowering.emit.StateBuffers;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.program.StateInput;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * State in native memory, which the CPU's kernels read and append to in place. The axes before the
 * one that grows number its rows, such as the heads of a KV cache, and each row has room for the
 * same number of positions. State that does not grow is one row of one position.
 */
public final class NativeState implements StateStore {
  private final ElementType type;
  private final ElementType storedType;
  private final int axis;
  private @Nullable PageMemory memory;
  private long capacity;
  private long bytes;

  /** Takes the axis that grows, which is negative if none does. A widened one is kept as f32. */
  public NativeState(ElementType type, int axis, boolean widened) {
    this.storedType = widened ? ElementType.F32 : type;
    this.type = type;
    this.axis = axis;
  }

  /** Describes it to the planner, as the input at {@code index}. */
  public StateInput asInput(int index) {
    return new StateInput(index, axis, storedType != type);
  }

  /** Returns the size of its memory. */
  public long bytes() {
    return bytes;
  }

  /** Returns a stored tensor of the given shape, whose elements a call has written. */
  public Tensor tensor(long[] shape) {
    return OpaqueTensors.of(type, this, shape);
  }

  /**
   * Returns the memory of {@code stored}, with room for so many positions in each row. It moves if
   * it had another capacity.
   */
  public Span arrange(Tensor stored, long positions) {
    if (memory == null || positions != capacity) {
      long rowBytes = length(stored) * positionBytes(stored);
      PageMemory moved = allocate(stored, positions);
      for (long row = 0; row < rows(stored) && rowBytes > 0; row++) {
        Span target = moved.span().slice(row * positions * positionBytes(stored), rowBytes);
        row(stored, row).copier(target).run();
      }
      adopt(moved, stored, positions);
    }
    return span().slice(0, bytes);
  }

  @Override
  public Tensor store(Tensor plain) {
    if (plain.elementCount() == 0) {
      close();
      return tensor(plain.shape());
    }
    long positions = axis < 0 ? 1 : StateBuffers.capacityFor(SymInt.of(length(plain))).longValue();
    adopt(allocate(plain, positions), plain, positions);
    copyRows(converted(plain, storedType), /* inward= */ true);
    return tensor(plain.shape());
  }

  @Override
  public Tensor load(Tensor stored) {
    Tensor plain = Tensor.zeros(storedType, stored.shape());
    copyRows(plain, /* inward= */ false);
    return converted(plain, type);
  }

  @Override
  public Tensor prefix(Tensor stored, long length) {
    long[] shape = stored.shape();
    shape[axis] = length;
    return tensor(shape);
  }

  @Override
  public void close() {
    if (memory != null) {
      memory.close();
      memory = null;
      bytes = 0;
    }
  }

  private static Tensor converted(Tensor plain, ElementType wanted) {
    return plain.elementType() == wanted
        ? plain
        : OpCall.of(Conversion.CAST).with(Attributes.TYPE, wanted).evaluate(List.of(plain));
  }

  private void copyRows(Tensor plain, boolean inward) {
    int next = 0;
    for (long row = 0; next < plain.elementCount(); row++) {
      for (var piece : row(plain, row).pieces()) {
        Tensor inPlace = Tensor.wrap(storedType, piece, piece.remaining() / storedType.bytes());
        Tensor onHeap = plain.range(next, inPlace.elementCount());
        (inward ? onHeap : inPlace).copyTo(inward ? inPlace : onHeap);
        next += inPlace.elementCount();
      }
    }
  }

  private PageMemory allocate(Tensor shaped, long positions) {
    return new PageMemory(rows(shaped) * positions * positionBytes(shaped));
  }

  private void adopt(PageMemory moved, Tensor shaped, long positions) {
    close();
    memory = moved;
    capacity = positions;
    bytes = rows(shaped) * positions * positionBytes(shaped);
  }

  private Span span() {
    if (memory == null) {
      throw new IllegalStateException("the state has no memory");
    }
    return memory.span();
  }

  private Span row(Tensor shaped, long row) {
    long position = positionBytes(shaped);
    return span().slice(row * capacity * position, length(shaped) * position);
  }

  private long length(Tensor shaped) {
    return axis < 0 ? 1 : shaped.size(axis);
  }

  private long rows(Tensor shaped) {
    return product(shaped, 0, axis);
  }

  private long positionBytes(Tensor shaped) {
    return product(shaped, axis + 1, shaped.rank()) * storedType.bytes();
  }

  private static long product(Tensor shaped, int start, int end) {
    long product = 1;
    for (int i = start; i < end; i++) {
      product *= shaped.size(i);
    }
    return product;
  }
}
