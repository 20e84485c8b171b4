package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.KernelCall;
import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.runtime.cuda.driver.Transfer;
import dev.ingot.runtime.dnnl.Span;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.weights.Weights;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The buffers that {@code init} leaves on the GPU. They never change afterwards. */
final class Parameters implements AutoCloseable {
  /** Weights pass through this much pinned memory, so the host never holds a copy of them. */
  private static final int STAGING_BYTES = 8 << 20;

  private final Map<String, DeviceMemory> buffers = new HashMap<>();
  private final Map<String, Long> sizes = new HashMap<>();

  /** Runs the commands of {@code init}. */
  void initialize(GpuProgram init, Weights weights, CudaBackend backend) {
    int stagingBytes = (int) Math.min(STAGING_BYTES, weights.length());
    try (PinnedMemory staging = new PinnedMemory(stagingBytes);
        GpuQueue queue = new GpuQueue()) {
      for (Command command : init.commands()) {
        if (command instanceof Command.Load load) {
          DeviceMemory buffer = allocate(load.buffer(), load.bytes());
          for (long done = 0; done < load.bytes(); done += stagingBytes) {
            long bytes = Math.min(stagingBytes, load.bytes() - done);
            weights.read(load.offset() + done, new Span(staging.address(), bytes));
            queue.upload(new Transfer(staging, 0, buffer, done, bytes));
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
    }
  }

  long address(String name) {
    return memory(name).address();
  }

  DeviceMemory memory(String name) {
    return Objects.requireNonNull(buffers.get(name), name);
  }

  long bytes(String name) {
    return Objects.requireNonNull(sizes.get(name), name);
  }

  @Override
  public void close() {
    buffers.values().forEach(DeviceMemory::close);
    buffers.clear();
  }

  private DeviceMemory allocate(String name, long bytes) {
    DeviceMemory memory = new DeviceMemory(bytes, "the parameter " + name);
    buffers.put(name, memory);
    sizes.put(name, bytes);
    return memory;
  }
}
