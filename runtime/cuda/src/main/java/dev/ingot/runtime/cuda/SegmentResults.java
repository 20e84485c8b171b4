package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The memory in which one stream's segment leaves its results on the GPU, for later segments.
 * Blocks are used again once their flow releases them, so a loop soon allocates no more.
 */
final class SegmentResults implements AutoCloseable {
  private final Copier copier;
  private final List<Block> blocks = new ArrayList<>();

  /** Holds one result at a time. */
  final class Block implements GpuValue {
    private final DeviceMemory memory;
    private final long bytes;
    private boolean taken;
    private @Nullable Tensor fetched;

    private Block(long bytes) {
      this.memory = new DeviceMemory(bytes, "a value between branches or loops");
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
        fetched = copier.download(Copier.Rows.dense(memory), tensor);
      }
      return fetched;
    }

    @Override
    public void release() {
      taken = false;
      fetched = null;
    }
  }

  SegmentResults(Copier copier) {
    this.copier = copier;
  }

  /** Returns an opaque tensor in the smallest free block that holds it. */
  Tensor take(ValueType type) {
    long bytes = type.shape().product() * type.element().bytes();
    Block block =
        blocks.stream()
            .filter(each -> !each.taken && each.bytes >= bytes)
            .min(Comparator.comparingLong(each -> each.bytes))
            .orElseGet(() -> allocate(bytes));
    block.taken = true;
    return OpaqueTensors.of(type.element(), block, type.shape().toArray());
  }

  @Override
  public void close() {
    blocks.forEach(block -> block.memory.close());
    blocks.clear();
  }

  /** Replaces the largest free block, so that a value which grows leaves no trail of small ones. */
  private Block allocate(long bytes) {
    Optional<Block> outgrown =
        blocks.stream()
            .filter(each -> !each.taken)
            .max(Comparator.comparingLong(each -> each.bytes));
    outgrown.ifPresent(
        block -> {
          blocks.remove(block);
          block.memory.close();
        });
    Block block = new Block(outgrown.isPresent() ? GrowingMemory.withHeadroom(bytes) : bytes);
    blocks.add(block);
    return block;
  }
}
