package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.disk.Prefetcher;
import dev.ingot.runtime.gpu.ParameterDelivery;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The buffers on the GPU through which one stream gets its offloaded parameters. Each has a queue
 * of its own, so it fills while kernels run. All plans share them, since a model has the same
 * commands for all shapes.
 */
final class ParameterBuffers implements AutoCloseable {
  private final HostParameters parameters;
  private final List<ScheduledDelivery> deliveries = new ArrayList<>();
  private final Map<Integer, ScheduledDelivery> byFirstReader = new HashMap<>();
  private final List<DeviceMemory> buffers = new ArrayList<>();
  private final Holdings holdings = new Holdings();
  private final Runnable[] fills;
  private final Prefetcher prefetcher;

  /** A delivery and its turn among this stream's buffers. */
  final class ScheduledDelivery {
    private final int number = deliveries.size();
    private final Map<String, Long> offsets;
    private final long bytes;

    private ScheduledDelivery(ParameterDelivery planned) {
      offsets = planned.offsets();
      bytes = planned.bytes();
    }

    DeviceMemory memory() {
      return buffers.get(number % parameters.settings().bufferCount());
    }

    long offset(String name) {
      return Objects.requireNonNull(offsets.get(name), name);
    }

    /** Gives up the delivery before this one, and waits until this one is on the GPU. */
    void await() {
      prefetcher.advanceTo(number);
    }
  }

  ParameterBuffers(List<ParameterDelivery> schedule, HostParameters parameters, Gpu gpu) {
    this.parameters = parameters;
    for (ParameterDelivery planned : schedule) {
      ScheduledDelivery delivery = new ScheduledDelivery(planned);
      deliveries.add(delivery);
      byFirstReader.put(planned.firstReader(), delivery);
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
  Optional<ScheduledDelivery> before(int position) {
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
