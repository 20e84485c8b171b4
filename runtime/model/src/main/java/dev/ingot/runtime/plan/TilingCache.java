package dev.ingot.runtime.plan;

import dev.ingot.runtime.cpu.HostCpu;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Relocation;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.TilingKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToLongFunction;

/**
 * Cuts steps into tasks while a plan is bound. Steps that differ only in their memory, as the
 * layers of a transformer do, are cut once. All steps have one processor.
 */
final class TilingCache {
  private final JitCodeCache jitKernels;
  private final Map<TilingKey, Step.Jit> firsts = new HashMap<>();
  private final IdentityHashMap<Step, TiledTasks> tilings = new IdentityHashMap<>();

  /** JIT kernels are deep records, which would be slow to hash again for each call. */
  private final IdentityHashMap<JitKernel, Long> addresses = new IdentityHashMap<>();

  private long dispatcher;

  /**
   * The tasks of a step, which may have been made for another.
   *
   * @param storages the step's own, for each of {@link Relocatable#storages}
   * @param dispatcher where the {@link TaskDispatcher} begins
   */
  record TiledTasks(Relocatable tables, List<Storage> storages, long dispatcher, int threads) {
    private TiledTasks relocated(Relocation relocation) {
      List<Storage> moved = new ArrayList<>(storages.size());
      for (Storage storage : storages) {
        moved.add(relocation.apply(storage));
      }
      return new TiledTasks(tables, moved, dispatcher, threads);
    }
  }

  /** Keeps the code of the tasks in {@code jitKernels}. */
  TilingCache(JitCodeCache jitKernels) {
    this.jitKernels = jitKernels;
  }

  /** Tiles a step, unless it is like an earlier one. */
  TiledTasks tile(Step.Jit step) {
    Optional<TilingKey> key = TilingKey.of(step);
    Step.Jit first = key.isPresent() ? firsts.putIfAbsent(key.get(), step) : null;
    TiledTasks tiling =
        first == null
            ? tile(step.work())
            : earlier(first).relocated(new Relocation(first.storages(), step.storages()));
    tilings.put(step, tiling);
    return tiling;
  }

  /** Takes a step whose original has been tiled. */
  TiledTasks tile(Step.Repeat step) {
    return earlier(step.original()).relocated(step.relocation());
  }

  TiledTasks tile(JitWork work) {
    Isa isa = work.processor().isa();
    if (dispatcher == 0) {
      dispatcher = jitKernels.address(isa, work.dispatcher(HostCpu.callingConvention()));
    }
    ToLongFunction<JitKernel> code = jitKernel -> address(isa, jitKernel);
    Relocatable tables =
        work instanceof TiledWork tiled ? tiled.link(code) : new TaskTables(work, code);
    return new TiledTasks(tables, tables.storages(), dispatcher, work.processor().threads());
  }

  private TiledTasks earlier(Step step) {
    return Objects.requireNonNull(tilings.get(step));
  }

  private long address(Isa isa, JitKernel jitKernel) {
    Long address = addresses.get(jitKernel);
    if (address == null) {
      address = jitKernels.address(isa, jitKernel);
      addresses.put(jitKernel, address);
    }
    return address;
  }
}
