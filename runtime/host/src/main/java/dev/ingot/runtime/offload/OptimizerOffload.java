package dev.ingot.runtime.offload;

import java.nio.file.Path;
import java.util.Optional;

/**
 * Where an optimiser's state lives, as DeepSpeed's {@code offload_optimizer} says it.
 *
 * @param nvmePath the folder for scratch files
 * @param pinMemory whether the host's memory that transfers use is locked against paging
 */
public record OptimizerOffload(
    OffloadDevice device,
    Optional<Path> nvmePath,
    int bufferCount,
    boolean pipelineRead,
    boolean pipelineWrite,
    boolean fastInit,
    boolean pinMemory) {
  /** No offload, and the defaults of all other settings. */
  public static final OptimizerOffload NONE =
      new OptimizerOffload(OffloadDevice.NONE, Optional.empty(), 4, false, false, false, false);

  /** Refuses settings that cannot work. */
  public OptimizerOffload {
    SettingChecks.requireFolder(device, nvmePath);
    SettingChecks.requirePositive("buffer_count", bufferCount, device);
  }

  /** Tells whether any transfer overlaps the updates. */
  public boolean isPipelined() {
    return pipelineRead || pipelineWrite;
  }
}
