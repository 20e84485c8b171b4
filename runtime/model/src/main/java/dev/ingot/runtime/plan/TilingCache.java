package dev.ingot.runtime.plan;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Cuts steps into tasks while a plan is bound. Steps that differ only in their memory, as the
 * layers of a transformer do, are cut once.
 */
final class TilingCache {
  private final JitCodeCache jitKernels;
  private final Map<Key, Tiled> tiled = new HashMap<>();

  /** JIT kernels are deep records, which would be slow to hash again for each step. */
  private final IdentityHashMap<JitKernel, Long> addresses = new IdentityHashMap<>();

  /**
   * The tasks of a step, which may have been made for another.
   *
   * @param moves the step's own storage, for each that the tasks name in its place
   */
  record Tiling(List<List<Task>> phases, IdentityHashMap<Storage, Storage> moves) {
    Storage own(Storage named) {
      return moves.getOrDefault(named, named);
    }
  }

  /** With {@code aliases}, the position of the first tensor that lies in the storage of each. */
  private record Key(
      Class<?> kind,
      Processor processor,
      List<Object> parameters,
      List<PostOp> postOps,
      List<Layout> layouts,
      List<Integer> aliases) {}

  private record Tiled(List<StepOperand> tensors, List<List<Task>> phases) {}

  /** Keeps the code of the tasks in {@code jitKernels}. */
  TilingCache(JitCodeCache jitKernels) {
    this.jitKernels = jitKernels;
  }

  Tiling tile(JitWork work) {
    IdentityHashMap<Storage, Storage> moves = new IdentityHashMap<>();
    Optional<List<Object>> parameters = work.tilingParameters();
    if (parameters.isEmpty()) {
      return new Tiling(work.phases(), moves);
    }
    List<StepOperand> tensors = new ArrayList<>(work.operands());
    tensors.add(work.result());
    Key key = key(work, parameters.get(), tensors);
    Tiled first = tiled.get(key);
    if (first == null) {
      first = new Tiled(tensors, work.phases());
      tiled.put(key, first);
    }
    for (int i = 0; i < tensors.size(); i++) {
      moves.put(first.tensors().get(i).storage(), tensors.get(i).storage());
    }
    return new Tiling(first.phases(), moves);
  }

  /** Returns where a JIT kernel begins. All steps of a plan have one instruction set. */
  long address(Isa isa, JitKernel jitKernel) {
    Long address = addresses.get(jitKernel);
    if (address == null) {
      address = jitKernels.address(isa, jitKernel);
      addresses.put(jitKernel, address);
    }
    return address;
  }

  private static Key key(JitWork work, List<Object> parameters, List<StepOperand> tensors) {
    List<Layout> layouts = new ArrayList<>();
    List<Integer> aliases = new ArrayList<>();
    IdentityHashMap<Storage, Integer> firsts = new IdentityHashMap<>(tensors.size());
    for (StepOperand tensor : tensors) {
      firsts.putIfAbsent(tensor.storage(), layouts.size());
      aliases.add(firsts.get(tensor.storage()));
      layouts.add(tensor.layout());
    }
    return new Key(work.getClass(), work.processor(), parameters, work.postOps(), layouts, aliases);
  }
}
