package dev.ingot.runtime.offload;

import java.nio.file.Path;
import java.util.Optional;
import org.jetbrains.annotations.ApiStatus;

/**
 * Where a model's parameters live, as DeepSpeed's {@code offload_param} says it. Sizes count
 * elements, not bytes.
 *
 * <pre>{@code
 * ParameterOffload.toDisk(Path.of("/nvme")).withMaxInCpu(0).withBufferSize(8_000_000)
 * }</pre>
 *
 * @param nvmePath the folder for scratch files
 * @param bufferCount how many transfers may be held at once, the one in use included
 * @param bufferSize the most elements in one transfer. A larger weight is split.
 * @param maxInCpu how many elements stay in the host's memory, if the device is {@code nvme}
 * @param pinMemory whether the host's memory that transfers use is locked against paging
 */
public record ParameterOffload(
    OffloadDevice device,
    Optional<Path> nvmePath,
    int bufferCount,
    long bufferSize,
    long maxInCpu,
    boolean pinMemory) {
  /** No offload, and the defaults of all other settings. */
  public static final ParameterOffload NONE = on(OffloadDevice.NONE, Optional.empty());

  /** Refuses settings that cannot work. */
  public ParameterOffload {
    SettingChecks.requireFolder(device, nvmePath);
    SettingChecks.requirePositive("buffer_count", bufferCount, device);
    SettingChecks.requirePositive("buffer_size", bufferSize, device);
    SettingChecks.requireAtLeast("max_in_cpu", maxInCpu, 0);
  }

  /** Keeps the parameters of a GPU model on the host, and streams them to the GPU. */
  public static ParameterOffload toHost() {
    return on(OffloadDevice.CPU, Optional.empty());
  }

  /** Keeps what exceeds {@link #maxInCpu} in a scratch file in {@code folder}. */
  public static ParameterOffload toDisk(Path folder) {
    return on(OffloadDevice.NVME, Optional.of(folder));
  }

  /** Sets the buffers of each stream. One is in use while the others fill. */
  public ParameterOffload withBufferCount(int count) {
    return new ParameterOffload(device, nvmePath, count, bufferSize, maxInCpu, pinMemory);
  }

  /** Sets the most elements in a buffer. */
  public ParameterOffload withBufferSize(long elements) {
    return new ParameterOffload(device, nvmePath, bufferCount, elements, maxInCpu, pinMemory);
  }

  /** Sets how many elements stay in the host's memory: whole parameters, the smallest first. */
  public ParameterOffload withMaxInCpu(long elements) {
    return new ParameterOffload(device, nvmePath, bufferCount, bufferSize, elements, pinMemory);
  }

  /** Locks the buffers against swapping. */
  public ParameterOffload withPinMemory(boolean pinned) {
    return new ParameterOffload(device, nvmePath, bufferCount, bufferSize, maxInCpu, pinned);
  }

  /**
   * Returns the size of a buffer, which has room for {@link #bufferSize} floats.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public long bufferBytes() {
    return Math.min(bufferSize, Long.MAX_VALUE >> 8) * Float.BYTES;
  }

  private static ParameterOffload on(OffloadDevice device, Optional<Path> folder) {
    return new ParameterOffload(device, folder, 5, 100_000_000, 1_000_000_000, false);
  }
}
