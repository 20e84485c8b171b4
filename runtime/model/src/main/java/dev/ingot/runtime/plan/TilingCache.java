package dev.ingot.runtime.plan;

import dev.ingot.runtime.cpu.Host;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Cuts steps into tasks while a plan is bound. Steps that differ only in their memory, as the
 * layers of a transformer do, are cut once. All steps have one processor.
 */
final class TilingCache {
  /** It keeps so many tilings for each shape, which bounds the search for one. */
  private static final int MAX_ALIKE = 32;

  private final JitCodeCache jitKernels;

  /** By the shape of the result, which is quick to hash and tells most steps apart. */
  private final Map<Dims, List<Tiled>> tiled = new HashMap<>();

  /** JIT kernels are deep records, which would be slow to hash again for each call. */
  private final IdentityHashMap<JitKernel, Long> addresses = new IdentityHashMap<>();

  private long dispatcher;

  /**
   * The tasks of a step, which may have been made for another.
   *
   * @param storages the step's own, for each of {@link TaskTables#storages}
   */
  record Tiling(TaskTables tables, List<Storage> storages) {}

  private record Tiled(
      JitWork work, List<Object> parameters, List<StepOperand> tensors, TaskTables tables) {
    boolean serves(JitWork other, List<Object> otherParameters, List<StepOperand> others) {
      if (work.getClass() != other.getClass() || tensors.size() != others.size()) {
        return false;
      }
      for (int i = 0; i < tensors.size(); i++) {
        StepOperand own = tensors.get(i);
        if (!own.layout().equals(others.get(i).layout())
            || position(tensors, own.storage()) != position(others, others.get(i).storage())) {
          return false;
        }
      }
      return parameters.equals(otherParameters) && work.postOps().equals(other.postOps());
    }

    Tiling movedTo(List<StepOperand> others) {
      List<Storage> storages = new ArrayList<>(others.size() + 1);
      for (Storage named : tables.storages()) {
        storages.add(
            named instanceof Scratch ? named : others.get(position(tensors, named)).storage());
      }
      return new Tiling(tables, storages);
    }

    /** Returns the position of the first tensor that lies in {@code storage}. */
    @SuppressWarnings("ReferenceEquality") // Constants are deep records, which are slow to compare.
    private static int position(List<StepOperand> tensors, Storage storage) {
      int position = 0;
      while (tensors.get(position).storage() != storage) {
        position++;
      }
      return position;
    }
  }

  /** Keeps the code of the tasks in {@code jitKernels}. */
  TilingCache(JitCodeCache jitKernels) {
    this.jitKernels = jitKernels;
  }

  Tiling tile(JitWork work) {
    Optional<List<Object>> parameters = work.tilingParameters();
    if (parameters.isEmpty()) {
      TaskTables tables = encode(work);
      return new Tiling(tables, tables.storages());
    }
    List<StepOperand> tensors = new ArrayList<>(work.operands());
    tensors.add(work.result());
    List<Tiled> alike = tiled.computeIfAbsent(work.result().shape(), shape -> new ArrayList<>());
    for (Tiled earlier : alike) {
      if (earlier.serves(work, parameters.get(), tensors)) {
        return earlier.movedTo(tensors);
      }
    }
    TaskTables tables = encode(work);
    if (alike.size() < MAX_ALIKE) {
      alike.add(new Tiled(work, parameters.get(), tensors, tables));
    }
    return new Tiling(tables, tables.storages());
  }

  /** Returns where the {@link TaskDispatcher} begins. */
  long dispatcher(JitWork work) {
    if (dispatcher == 0) {
      dispatcher =
          jitKernels.address(work.processor().isa(), work.dispatcher(Host.callingConvention()));
    }
    return dispatcher;
  }

  private TaskTables encode(JitWork work) {
    Isa isa = work.processor().isa();
    return new TaskTables(work, jitKernel -> address(isa, jitKernel));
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
