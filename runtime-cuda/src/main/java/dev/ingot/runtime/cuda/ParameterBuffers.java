package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.disk.Prefetcher;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.layout.Transfers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The buffers on the GPU through which one stream gets its offloaded parameters. Each has a queue
 * of its own, so it fills while kernels run. All plans share them, since a model has the same
 * commands for all shapes. A kernel reads its parameters whole, so a buffer grows to hold those.
 */
final class ParameterBuffers implements AutoCloseable {
  private final HostParameters parameters;
  private final List<Delivery> deliveries = new ArrayList<>();
  private final Map<Integer, Delivery> byFirstReader = new HashMap<>();
  private final List<DeviceMemory> buffers = new ArrayList<>();
  private final Holdings holdings = new Holdings();
  private final Runnable[] fills;
  private final Prefetcher prefetcher;

  /** The parameters that one buffer holds for some neighbouring commands. */
  final class Delivery {
    private final int number = deliveries.size();
    private final Map<String, Long> offsets = new LinkedHashMap<>();
    private long bytes;

    DeviceMemory memory() {
      return buffers.get(number % parameters.settings().bufferCount());
    }

    long offset(String name) {
      return Objects.requireNonNull(offsets.get(name), name);
    }

    long bytes() {
      return bytes;
    }

    /** Gives up the delivery before this one, and waits until this one is on the GPU. */
    void await() {
      prefetcher.advanceTo(number);
    }
  }

  ParameterBuffers(List<Command> commands, HostParameters parameters, Gpu gpu) {
    this.parameters = parameters;
    for (int i = 0; i < commands.size(); i++) {
      deliver(i, reads(commands.get(i)).stream().filter(parameters::holds).distinct().toList());
    }
    fills = new Runnable[deliveries.size()];
    int count = Math.min(parameters.settings().bufferCount(), fills.length);
    try {
      for (int buffer = 0; buffer < count; buffer++) {
        allocate(buffer, count, gpu);
      }
      prefetcher =
          holdings.add(new Prefetcher(parameters.settings().bufferCount()), Prefetcher::close);
    } catch (RuntimeException | Error failure) {
      holdings.close();
      throw failure;
    }
  }

  /** Returns the delivery that the command at {@code position} is the first to read. */
  Optional<Delivery> before(int position) {
    return Optional.ofNullable(byFirstReader.get(position));
  }

  void beginCall() {
    prefetcher.begin(fills);
  }

  void endCall() {
    prefetcher.end();
  }

  @Override
  public void close() {
    holdings.close();
  }

  private static List<String> reads(Command command) {
    if (command instanceof Command.Launch launch) {
      return launch.reads();
    }
    return command instanceof Command.Download download ? List.of(download.buffer()) : List.of();
  }

  private void deliver(int position, List<String> names) {
    Delivery last = deliveries.isEmpty() ? null : deliveries.get(deliveries.size() - 1);
    List<String> missing = new ArrayList<>(names);
    missing.removeAll(last == null ? List.of() : last.offsets.keySet());
    if (missing.isEmpty()) {
      return;
    }
    long added = missing.stream().mapToLong(this::alignedBytes).sum();
    if (last == null || !Transfers.joins(last.bytes, added, parameters.settings().bufferBytes())) {
      last = new Delivery();
      deliveries.add(last);
      byFirstReader.put(position, last);
      missing = names;
    }
    for (String name : missing) {
      last.offsets.put(name, last.bytes);
      last.bytes += alignedBytes(name);
    }
  }

  private long alignedBytes(String name) {
    return DeviceMemory.aligned(parameters.bytes(name));
  }

  /** Allocates the buffer that takes every {@code count}th delivery from {@code first} on. */
  private void allocate(int first, int count, Gpu gpu) {
    long bytes = 0;
    for (int i = first; i < fills.length; i += count) {
      bytes = Math.max(bytes, deliveries.get(i).bytes);
    }
    DeviceMemory memory =
        holdings.add(new DeviceMemory(bytes, "a buffer for parameters"), DeviceMemory::close);
    buffers.add(memory);
    Staging staging =
        holdings.add(
            new Staging(Math.min(bytes, parameters.settings().bufferBytes())), Staging::close);
    GpuQueue queue = holdings.add(new GpuQueue(), GpuQueue::close);
    for (int i = first; i < fills.length; i += count) {
      List<Runnable> actions = new ArrayList<>(List.of(gpu::adoptThread));
      deliveries
          .get(i)
          .offsets
          .forEach(
              (name, offset) ->
                  actions.addAll(parameters.upload(name, memory, offset, queue, staging)));
      fills[i] = () -> actions.forEach(Runnable::run);
    }
  }
}
