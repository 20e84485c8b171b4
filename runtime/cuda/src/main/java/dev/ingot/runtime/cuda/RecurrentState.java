package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A state of a sequence that each call replaces, as a recurrent layer's. It stays on the GPU in two
 * buffers that take turns, so that a call which fails leaves it as it was.
 */
final class RecurrentState implements StateStore, GpuValue {
  private final int output;
  private final Gpu gpu;
  private final Copier copier;

  /** Lists the states that hold memory of the GPU, which the model frees if it is closed first. */
  private final Set<StateStore> allocated;

  private GrowingMemory<DeviceMemory> current = newBuffer();
  private GrowingMemory<DeviceMemory> next = newBuffer();

  /** The elements, unless a call has made them on the GPU. */
  private @Nullable Tensor plain;

  /** Whether {@link #current} has the elements. */
  private boolean onGpu;

  /** What {@link #next} holds. */
  private @Nullable Tensor received;

  /** Takes the place among a call's outputs of the one that replaces it. */
  RecurrentState(int output, Gpu gpu, Copier copier, Set<StateStore> allocated) {
    this.output = output;
    this.gpu = gpu;
    this.copier = copier;
    this.allocated = allocated;
  }

  /** Finds among a call's inputs the state that an output replaces. */
  static Optional<RecurrentState> replacedBy(int output, Tensor[] inputs) {
    for (Tensor input : inputs) {
      if (input.memory() instanceof RecurrentState state && state.output == output) {
        return Optional.of(state);
      }
    }
    return Optional.empty();
  }

  /** Copies the running call's {@code result} from {@code source}, for {@link #commit}. */
  synchronized Tensor receive(DeviceMemory source, Tensor result) {
    copier.move(Copier.PitchedRows.dense(source), rows(next, result), result.byteCount());
    received = OpaqueTensors.of(result.elementType(), this, result.shape());
    return received;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // Opaque tensors have no elements to compare.
  public synchronized Tensor commit(Tensor result) {
    if (result == received) {
      GrowingMemory<DeviceMemory> spare = current;
      current = next;
      next = spare;
      plain = null;
      onGpu = true;
      received = null;
    }
    return result;
  }

  @Override
  public synchronized Optional<DeviceMemory> dense(Tensor stored) {
    if (!onGpu) {
      copier.upload(Objects.requireNonNull(plain), rows(current, stored));
      onGpu = true;
    }
    return Optional.of(rows(current, stored).memory());
  }

  @Override
  public synchronized Tensor store(Tensor given) {
    plain = given;
    onGpu = false;
    return OpaqueTensors.of(given.elementType(), this, given.shape());
  }

  @Override
  public synchronized Tensor fetch(Tensor stored) {
    if (plain != null) {
      return plain;
    }
    if (!onGpu) {
      throw DeviceState.lost();
    }
    return copier.download(rows(current, stored), stored.elementType(), stored.shape());
  }

  @Override
  public Tensor load(Tensor stored) {
    return HeapState.copyOf(fetch(stored));
  }

  @Override
  public Tensor prefix(Tensor stored, long length) {
    throw new IllegalStateException("a state that each call replaces cannot be cut back");
  }

  /** A state outlives the flows that hand it on. */
  @Override
  public void release() {}

  @Override
  public synchronized void close() {
    if (allocated.contains(this)) {
      gpu.borrowThread(current::close);
      gpu.borrowThread(next::close);
      onGpu = false;
      received = null;
      allocated.remove(this);
    }
  }

  private Copier.PitchedRows rows(GrowingMemory<DeviceMemory> buffer, Tensor tensor) {
    allocated.add(this);
    return Copier.PitchedRows.dense(buffer.atLeast(tensor.byteCount(), /* willGrow= */ false));
  }

  private static GrowingMemory<DeviceMemory> newBuffer() {
    return new GrowingMemory<>(
        bytes -> new DeviceMemory(bytes, "a sequence's state"), DeviceMemory::close);
  }
}
