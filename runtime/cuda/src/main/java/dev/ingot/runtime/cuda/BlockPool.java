package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Memory of the GPU for values that outlive the plan which makes them, such as those that one
 * segment leaves for the next. Released blocks are used again, so a loop soon allocates no more.
 */
final class BlockPool implements AutoCloseable {
  private final Copier copier;
  private final List<Block> free = new ArrayList<>();
  private final List<Block> all = new ArrayList<>();

  /** Holds one value at a time. */
  final class Block implements GpuValue {
    private final DeviceMemory memory;
    private final long bytes;
    private @Nullable Tensor fetched;

    private Block(long bytes) {
      this.memory = new DeviceMemory(bytes, "a value between branches, loops or calls");
      this.bytes = bytes;
    }

    DeviceMemory memory() {
      return memory;
    }

    @Override
    public Optional<DeviceMemory> dense(Tensor tensor) {
      return Optional.of(memory);
    }

    @Override
    public Tensor fetch(Tensor tensor) {
      if (fetched == null) {
        fetched =
            copier.download(Copier.PitchedRows.dense(memory), tensor.elementType(), tensor.shape());
      }
      return fetched;
    }

    @Override
    public Tensor asOutput(Tensor tensor, int output, Tensor[] inputs) {
      return RecurrentState.replacedBy(output, inputs)
          .map(state -> state.receive(memory, tensor))
          .orElseGet(() -> fetch(tensor));
    }

    @Override
    public void release() {
      fetched = null;
      synchronized (BlockPool.this) {
        free.add(this);
      }
    }
  }

  BlockPool(Copier copier) {
    this.copier = copier;
  }

  /** Returns the smallest free block of at least so many bytes. */
  synchronized Block take(long bytes) {
    Block block =
        free.stream()
            .filter(each -> each.bytes >= bytes)
            .min(Comparator.comparingLong(each -> each.bytes))
            .orElseGet(() -> allocate(bytes));
    free.remove(block);
    return block;
  }

  @Override
  public synchronized void close() {
    all.forEach(block -> block.memory.close());
    all.clear();
    free.clear();
  }

  /** Replaces the largest free block, so that a value which grows leaves no trail of small ones. */
  private Block allocate(long bytes) {
    Optional<Block> outgrown = free.stream().max(Comparator.comparingLong(each -> each.bytes));
    outgrown.ifPresent(
        block -> {
          free.remove(block);
          all.remove(block);
          block.memory.close();
        });
    Block block = new Block(outgrown.isPresent() ? GrowingMemory.withHeadroom(bytes) : bytes);
    all.add(block);
    return block;
  }
}
