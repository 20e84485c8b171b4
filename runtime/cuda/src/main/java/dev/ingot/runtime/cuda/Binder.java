package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.KernelCall;
import dev.ingot.runtime.cuda.driver.Transfer;
import dev.ingot.runtime.flow.DeviceValue;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.Work;
import dev.ingot.runtime.memory.ArenaLayout;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Binds a plan's commands to addresses in its stream's arena. */
final class Binder {
  /** An input is staged in pieces, so that one is on its way while the next is copied. */
  private static final int PIECE_BYTES = 1 << 20;

  private final GpuProgram program;
  private final HostValues values;
  private final CudaBackend backend;
  private final CudaPlans stream;
  private final GpuQueue queue;
  private final ArenaLayout<String> layout;

  /** The buffers, and after them the scratch memory that all kernels share. */
  private final DeviceMemory arena;

  private final Map<String, DeviceMemory> caches = new HashMap<>();
  private final IdentityHashMap<Command.Launch, Work.Grid> grids = new IdentityHashMap<>();

  /** What holds the parameters for the commands that are bound next, if they are offloaded. */
  private ParameterBuffers.@Nullable ScheduledDelivery delivered;

  Binder(
      GpuProgram program,
      Tensor[] inputs,
      HostValues values,
      CudaBackend backend,
      CudaPlans stream) {
    this.program = program;
    this.values = values;
    this.backend = backend;
    this.stream = stream;
    this.queue = stream.queue();
    this.layout = BufferLifetimes.layOut(program);
    long scratch = 0;
    for (Command command : program.commands()) {
      if (command instanceof Command.Launch launch) {
        Work.Grid grid = backend.grid(launch);
        grids.put(launch, grid);
        scratch = Math.max(scratch, grid.scratchBytes());
      }
    }
    this.arena = stream.arena(program, layout.bytes() + scratch);
    program
        .caches()
        .forEach(
            (name, cache) -> {
              Tensor past = inputs[cache.input()];
              caches.put(name, ((DeviceState) past.memory()).forAppending(past, cache));
            });
  }

  /** Binds the commands of the plan's phase number {@code index}. */
  GpuPhase bind(List<Command> commands, int index) {
    GpuPhase phase =
        new GpuPhase(
            queue,
            stream.fault(),
            program.refusals(),
            caches.isEmpty() ? null : kernels -> stream.decodingGraphs().of(index, kernels));
    for (Command command : commands) {
      if (command instanceof Command.Upload upload) {
        phase.addCopy(upload(upload));
      } else if (command instanceof Command.Download download) {
        phase.addCopy(download(download));
      } else if (command instanceof Command.Launch launch && program.bytes(launch.result()) > 0) {
        phase.addKernel(launch.node(), step -> kernel(launch, step));
      }
    }
    return phase;
  }

  /** Returns the wait for offloaded parameters, which the commands that are bound next read. */
  Phase receive(ParameterBuffers.ScheduledDelivery delivery) {
    delivered = delivery;
    return new SyncPhase(delivery);
  }

  private KernelCall kernel(Command.Launch launch, int step) {
    long[] words = {
      arena.address() + layout.bytes(), stream.arrivals().address(), stream.fault().address(), step
    };
    return new KernelCall(
        backend.module(),
        Objects.requireNonNull(grids.get(launch)),
        KernelArguments.of(launch, this::address, words));
  }

  private Runnable download(Command.Download download) {
    String name = download.value();
    long bytes = program.bytes(name);
    if (program.caches().containsKey(name)) {
      return () -> {};
    }
    if (!values.staying().contains(name)) {
      Transfer whole = transfer(name, download.buffer(), 0, bytes);
      return () -> queue.download(whole);
    }
    int slot = values.slot(name);
    DeviceMemory from = memory(download.buffer());
    long offset = offset(download.buffer());
    return () ->
        queue.copy(from, offset, ((BlockPool.Block) values.at(slot).memory()).memory(), 0, bytes);
  }

  private Runnable upload(Command.Upload upload) {
    String name = upload.value();
    long bytes = program.bytes(name);
    if (program.caches().containsKey(name)) {
      return () -> {};
    }
    if (!values.isInput(name)) {
      Transfer whole = transfer(name, upload.buffer(), 0, bytes);
      return () -> queue.upload(whole);
    }
    Transfer[] pieces =
        LongStream.iterate(0, start -> start < bytes, start -> start + PIECE_BYTES)
            .mapToObj(
                start ->
                    transfer(name, upload.buffer(), start, Math.min(PIECE_BYTES, bytes - start)))
            .toArray(Transfer[]::new);
    int slot = values.slot(name);
    Tensor staging = values.staging(name);
    int each = PIECE_BYTES / staging.elementType().bytes();
    DeviceMemory target = memory(upload.buffer());
    long offset = offset(upload.buffer());
    return () -> {
      Tensor given = values.at(slot);
      Optional<DeviceMemory> there =
          given.memory() instanceof GpuValue value ? value.dense(given) : Optional.empty();
      if (there.isPresent()) {
        queue.copy(there.get(), 0, target, offset, bytes);
        return;
      }
      Tensor plain = DeviceValue.onHost(given);
      for (int i = 0; i < pieces.length; i++) {
        int first = i * each;
        plain.copyTo(first, staging, first, Math.min(each, staging.elementCount() - first));
        queue.upload(pieces[i]);
      }
    };
  }

  private Transfer transfer(String value, String buffer, long start, long bytes) {
    return values.transfer(value, memory(buffer), offset(buffer), start, bytes);
  }

  private long address(String buffer) {
    return memory(buffer).address() + offset(buffer);
  }

  private DeviceMemory memory(String buffer) {
    DeviceMemory memory = layout.holds(buffer) ? arena : caches.get(buffer);
    if (memory != null) {
      return memory;
    }
    return delivered == null ? backend.parameters().memory(buffer) : delivered.memory();
  }

  private long offset(String buffer) {
    if (layout.holds(buffer)) {
      return layout.offset(buffer);
    }
    return delivered == null || caches.containsKey(buffer) ? 0 : delivered.offset(buffer);
  }
}
