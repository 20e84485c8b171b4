package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.gpu.InPlaceCache;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One state of a sequence of a GPU model. It starts on the host, and moves to the GPU when a call
 * first appends to it in place or, if it does not grow, reads it there. The axes before the one
 * that grows number its rows, each of which has room for the same number of positions.
 */
final class DeviceState implements StateStore, GpuValue {
  private final int axis;
  private final Gpu gpu;
  private final Copier copier;

  /** Lists the states that hold memory of the GPU, which the model frees if it is closed first. */
  private final Set<StateStore> allocated;

  /** The elements, unless a call has changed them on the GPU. */
  private @Nullable Tensor plain;

  private Copier.@Nullable PitchedRows rows;

  /** Whether {@link #rows} has the elements, and is not just left from earlier ones. */
  private boolean uploaded;

  /** The type in which {@link #rows} has them, which may differ from the state's own. */
  private ElementType rowType;

  DeviceState(ElementType type, int axis, Gpu gpu, Copier copier, Set<StateStore> allocated) {
    this.rowType = type;
    this.axis = axis;
    this.gpu = gpu;
    this.copier = copier;
    this.allocated = allocated;
  }

  static IngotException lost() {
    return new IngotException("the sequence's state was on the GPU, and its model is closed");
  }

  /** Returns the axis along which it grows, which is negative if none does. */
  int axis() {
    return axis;
  }

  /** Returns the memory of {@code stored}, laid out as a call that appends to it expects. */
  synchronized DeviceMemory forAppending(Tensor stored, InPlaceCache cache) {
    if (cache.type() != rowType) {
      plain = fetch(stored);
      uploaded = false;
      rowType = cache.type();
    }
    DeviceMemory memory = arrange(stored, cache.capacity() * positionBytes(stored));
    plain = null;
    return memory;
  }

  @Override
  public synchronized Optional<DeviceMemory> dense(Tensor stored) {
    return axis < 0 ? Optional.of(arrange(stored, stored.byteCount())) : Optional.empty();
  }

  @Override
  public synchronized Tensor store(Tensor given) {
    plain = given;
    uploaded = false;
    return OpaqueTensors.of(given.elementType(), this, given.shape());
  }

  @Override
  public synchronized Tensor fetch(Tensor stored) {
    if (plain != null) {
      return plain;
    }
    if (rows == null) {
      throw lost();
    }
    return converted(copier.download(rows, rowType, stored.shape()), stored.elementType());
  }

  @Override
  public Tensor load(Tensor stored) {
    return HeapState.copyOf(fetch(stored));
  }

  @Override
  public synchronized Tensor prefix(Tensor stored, long length) {
    if (plain != null) {
      return store(HeapState.slice(plain, axis, 0, length));
    }
    long[] shape = stored.shape();
    shape[axis] = length;
    return OpaqueTensors.of(stored.elementType(), this, shape);
  }

  /** A state outlives the flows that hand it on. */
  @Override
  public void release() {}

  @Override
  public synchronized void close() {
    if (rows != null) {
      gpu.borrowThread(rows.memory()::close);
      rows = null;
      allocated.remove(this);
    }
  }

  /** Runs on a stream's thread. If it fails, the state is as it was. */
  private DeviceMemory arrange(Tensor stored, long pitch) {
    int count = Tensor.elementCount(Arrays.copyOf(stored.shape(), Math.max(axis, 0)));
    if (rows == null || rows.count() != count || rows.pitch() != pitch) {
      Copier.PitchedRows larger =
          new Copier.PitchedRows(
              new DeviceMemory(count * pitch, "a sequence's state"), count, pitch);
      try {
        if (uploaded && rows != null && count > 0) {
          copier.move(rows, larger, (long) stored.elementCount() / count * rowType.bytes());
        }
      } catch (RuntimeException failure) {
        larger.memory().close();
        throw failure;
      }
      close();
      rows = larger;
      allocated.add(this);
    }
    if (!uploaded) {
      copier.upload(converted(Objects.requireNonNull(plain), rowType), rows);
      uploaded = true;
    }
    return rows.memory();
  }

  private long positionBytes(Tensor stored) {
    long[] position = Arrays.copyOfRange(stored.shape(), axis + 1, stored.rank());
    return (long) Tensor.elementCount(position) * rowType.bytes();
  }

  private static Tensor converted(Tensor tensor, ElementType type) {
    return tensor.elementType() == type ? tensor : tensor.cast(type);
  }
}
