package dev.ingot.runtime.flow;

import dev.ingot.ir.op.DataDependent;
import dev.ingot.runtime.memory.MemoryClaims;
import dev.ingot.runtime.program.UnmetSizeException;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * One call of a model that is several {@linkplain Segment segments} with Java between them. Values
 * pass from one to the next as tensors, which nothing changes once they are made. Each method that
 * stands for a node takes that node's name, for messages and for the list of steps.
 *
 * <pre>{@code
 * Tensor x = flow.input(0);
 * Tensor y;
 * if (flow.branch("y.if", flow.input(1))) {
 *   y = flow.run(SEGMENT_1, x)[0];
 * } else {
 *   y = x;
 * }
 * flow.output(0, y);
 * }</pre>
 */
@UsedByGeneratedCode
public abstract class Flow {
  /** A smaller tensor is not worth asking the system about. */
  private static final long UNCHECKED_BYTES = 16 << 20;

  private final Tensor[] inputs;
  private final Tensor[] outputs;
  private final long memoryLimit;

  /** The memory that the scan outputs of unfinished loops hold. */
  private long stackedBytes;

  /** The results of segments that lie on a GPU, the oldest first. */
  private final List<DeviceValue> onDevice = new ArrayList<>();

  protected Flow(Tensor[] inputs, Tensor[] outputs, long memoryLimit) {
    this.inputs = inputs;
    this.outputs = outputs;
    this.memoryLimit = memoryLimit;
  }

  /** Runs a segment, and returns its results. */
  public abstract Tensor[] run(Segment segment, Tensor... operands);

  /** Is called for each node that runs between the segments. */
  protected abstract void passed(String node, String kind);

  public final Tensor input(int index) {
    return inputs[index];
  }

  public final void output(int index, Tensor value) {
    outputs[index] =
        value.memory() instanceof DeviceValue lying && !(lying instanceof StateStore)
            ? lying.asOutput(value, index, inputs)
            : value;
  }

  /** Returns a value that the next loop only reads, so that a GPU gets it just once. */
  public Tensor invariant(Tensor value) {
    return value;
  }

  /** Returns a mark for {@link #releaseSince}, before a loop whose values may lie on a GPU. */
  public final int mark() {
    return onDevice.size();
  }

  /**
   * Frees what segments have left on the GPU since {@code mark}, but for the {@code carried}
   * values.
   */
  public final void releaseSince(int mark, Tensor... carried) {
    for (int i = onDevice.size() - 1; i >= mark; i--) {
      DeviceValue value = onDevice.get(i);
      if (Arrays.stream(carried).noneMatch(tensor -> value.equals(tensor.memory()))) {
        onDevice.remove(i).release();
      }
    }
  }

  /** Takes charge of those results of a segment that lie on a GPU, and returns them all. */
  protected final Tensor[] adopt(Tensor[] results) {
    for (Tensor result : results) {
      if (result.memory() instanceof DeviceValue value && !onDevice.contains(value)) {
        onDevice.add(value);
      }
    }
    return results;
  }

  /** Returns an empty tensor that tells a segment a size which none of its operands shows. */
  public final Tensor size(long size) {
    return Tensor.zeros(ElementType.BOOL, 0, size);
  }

  /** Returns a loop's counter as a tensor. */
  public final Tensor counter(long iteration) {
    return Tensor.of(new long[] {iteration});
  }

  public final boolean isTrue(Tensor condition) {
    return DeviceValue.onHost(condition).getLong(0) != 0;
  }

  /** Tells whether an {@code if} takes its first branch. */
  public boolean branch(String node, Tensor condition) {
    passed(node, "if");
    return isTrue(condition);
  }

  /**
   * Tells whether a loop that has made so many iterations makes another.
   *
   * @throws java.util.concurrent.CancellationException if the caller has been interrupted
   */
  public boolean repeats(String node, long iterations, boolean condition) {
    passed(node, "loop");
    Interruptible.begin().close();
    return condition;
  }

  /** Reads a size that the model has computed. */
  public long defineSize(String node, Tensor count) {
    passed(node, "define_size");
    return DataDependent.checkedSize(DeviceValue.onHost(count).getLong(0), "node " + node);
  }

  /** Gathers without a plan, which would first copy all of {@code data}. */
  public final Tensor gather(String node, int axis, Tensor source, Tensor picks) {
    passed(node, "gather");
    Tensor data = DeviceValue.onHost(source);
    Tensor indices = DeviceValue.onHost(picks);
    long[] shape = new long[data.rank() - 1 + indices.rank()];
    int before = 1;
    int length = 1;
    for (int i = 0; i < shape.length; i++) {
      if (i < axis) {
        shape[i] = data.size(i);
        before *= (int) shape[i];
      } else if (i < axis + indices.rank()) {
        shape[i] = indices.size(i - axis);
      } else {
        shape[i] = data.size(i + 1 - indices.rank());
        length *= (int) shape[i];
      }
    }
    Tensor picked = allocate(node, data.elementType(), shape);
    int size = (int) data.size(axis);
    int count = picked.elementCount() == 0 ? 0 : indices.elementCount();
    for (int i = 0; i < count; i++) {
      long index = indices.getLong(i);
      if (index < -size || index >= size) {
        throw new RefusedValueException(
            "node %s: index %d is out of range for an axis of size %d"
                .formatted(node, index, size));
      }
      int row = Math.floorMod(index, size);
      for (int block = 0; block < before; block++) {
        data.copyTo((block * size + row) * length, picked, (block * count + i) * length, length);
      }
    }
    return picked;
  }

  /** Concatenates without a plan, which a value that grows would need anew in each iteration. */
  public final Tensor concat(String node, int axis, Tensor... parts) {
    passed(node, "concat");
    long[] shape = parts[0].shape();
    shape[axis] = Arrays.stream(parts).mapToLong(part -> part.size(axis)).sum();
    Tensor joined = allocate(node, parts[0].elementType(), shape);
    int blocks = joined.elementCount() == 0 ? 0 : Tensor.elementCount(Arrays.copyOf(shape, axis));
    int next = 0;
    for (int block = 0; block < blocks; block++) {
      for (Tensor part : parts) {
        int length = part.elementCount() / blocks;
        DeviceValue.onHost(part).copyTo(block * length, joined, next, length);
        next += length;
      }
    }
    return joined;
  }

  /** Starts a scan output of a loop. */
  public final ScanOutput scanOutput(String node, ElementType type) {
    return new ScanOutput(this, node, type);
  }

  /** Checks what the compiler could not prove about two sizes. */
  public final void requireEqual(long a, long b, String message) {
    if (a != b) {
      throw new UnmetSizeException(message, a + " is not " + b);
    }
  }

  /** Checks that the size {@code a} is at least {@code b}. */
  public final void requireAtLeast(long a, long b, String message) {
    if (a < b) {
      throw new UnmetSizeException(message, a + " is less than " + b);
    }
  }

  /** Counts memory that a scan output takes, or gives back. */
  final void stacked(long bytes) {
    stackedBytes += bytes;
  }

  /** Returns how many more bytes the memory limit allows. */
  final long room() {
    return memoryLimit - stackedBytes;
  }

  /** Makes a tensor whose size a loop decides, so that an endless loop ends with a message. */
  final Tensor allocate(String node, ElementType type, long... shape) {
    try {
      long bytes = (long) Tensor.elementCount(shape) * type.bytes();
      if (bytes > room()) {
        throw new IngotException(
            "the loop needs %s of memory, but the memory limit is %s"
                .formatted(
                    MemoryClaims.describe(stackedBytes + bytes),
                    MemoryClaims.describe(memoryLimit)));
      }
      if (bytes < UNCHECKED_BYTES) {
        return Tensor.zeros(type, shape);
      }
      Tensor[] made = new Tensor[1];
      MemoryClaims.PROCESS.run(bytes, "the loop", () -> made[0] = Tensor.zeros(type, shape));
      return made[0];
    } catch (IngotException refusal) {
      throw new IngotException("node " + node + ": " + refusal.getMessage(), refusal);
    } catch (OutOfMemoryError full) {
      throw new IngotException(
          "node %s: the heap has no room for the %s%s that the loop has grown to; raise -Xmx"
              .formatted(node, type, Arrays.toString(shape)),
          full);
    }
  }
}
