package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.KernelCall;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.weights.Weights;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The buffers that {@code init} leaves on the GPU. They never change afterwards. */
final class Parameters implements AutoCloseable {
  private final Map<String, DeviceMemory> buffers = new LinkedHashMap<>();
  private final Map<String, Long> sizes = new HashMap<>();

  /**
   * Runs the commands of {@code init}. Weights pass through a little pinned memory, so the host
   * never holds a plain copy of them.
   *
   * @param offloaded takes each parameter once it is packed, so that the GPU holds one at a time
   */
  void initialize(
      GpuProgram init, Weights weights, CudaBackend backend, @Nullable HostParameters offloaded) {
    try (Staging staging = new Staging(weights.length());
        GpuQueue queue = new GpuQueue()) {
      long weight = 0;
      for (Command command : init.commands()) {
        if (command instanceof Command.Load load) {
          handOver(offloaded, weight, queue, staging);
          weight = load.offset();
          DeviceMemory buffer = allocate(load.buffer(), load.bytes());
          for (long done = 0; done < load.bytes(); done += staging.bytes()) {
            long bytes = Math.min(staging.bytes(), load.bytes() - done);
            weights.read(load.offset() + done, staging.pages().span().slice(0, bytes));
            queue.upload(staging.with(buffer, done, bytes));
            queue.await();
          }
        } else if (command instanceof Command.Launch launch) {
          allocate(launch.result(), init.bytes(launch.result()));
          // Only copies that pack a parameter run here, and they neither share sums nor fail.
          byte[] struct =
              KernelArguments.of(launch, this::address, new long[KernelArguments.RUNTIME_WORDS]);
          queue.launch(new KernelCall(backend.module(), backend.grid(launch), struct));
          queue.await();
        } else {
          Objects.requireNonNull(buffers.remove(((Command.Release) command).buffer())).close();
        }
      }
      handOver(offloaded, weight, queue, staging);
    }
  }

  private long address(String name) {
    return memory(name).address();
  }

  DeviceMemory memory(String name) {
    return Objects.requireNonNull(buffers.get(name), name);
  }

  private long bytes(String name) {
    return Objects.requireNonNull(sizes.get(name), name);
  }

  @Override
  public void close() {
    buffers.values().forEach(DeviceMemory::close);
    buffers.clear();
  }

  /** Moves all buffers, which come from one weight, off the GPU if the model is offloaded. */
  private void handOver(
      @Nullable HostParameters offloaded, long weight, GpuQueue queue, Staging staging) {
    if (offloaded != null) {
      buffers.forEach(
          (name, buffer) -> offloaded.take(name, weight, buffer, bytes(name), queue, staging));
      close();
    }
  }

  private DeviceMemory allocate(String name, long bytes) {
    DeviceMemory memory = new DeviceMemory(bytes, "the parameter " + name);
    buffers.put(name, memory);
    sizes.put(name, bytes);
    return memory;
  }
}
