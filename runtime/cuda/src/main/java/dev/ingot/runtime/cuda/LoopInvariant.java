package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.tensor.Tensor;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A tensor of the host that a loop only reads. The first kernel that needs it uploads it for all.
 */
final class LoopInvariant implements GpuValue {
  private final Tensor plain;
  private final BlockPool blocks;
  private final Copier copier;
  private BlockPool.@Nullable Block copy;

  LoopInvariant(Tensor plain, BlockPool blocks, Copier copier) {
    this.plain = plain;
    this.blocks = blocks;
    this.copier = copier;
  }

  @Override
  public Optional<DeviceMemory> dense(Tensor tensor) {
    if (copy == null) {
      copy = blocks.take(plain.byteCount());
      copier.upload(plain, Copier.PitchedRows.dense(copy.memory()));
    }
    return Optional.of(copy.memory());
  }

  @Override
  public Tensor fetch(Tensor tensor) {
    return plain;
  }

  @Override
  public void release() {
    if (copy != null) {
      copy.release();
      copy = null;
    }
  }
}
