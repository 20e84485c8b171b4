package dev.ingot.runtime.schedule;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.layout.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * All that the tasks of some work depend on but its memory, on one processor. Work with an equal
 * key has the same tasks, after a {@link Relocation}.
 *
 * @param layouts those of the operands and the result
 * @param aliases for each of those, the position of the first that lies in its storage
 */
public record TilingKey(
    Class<?> kind,
    List<Layout> layouts,
    List<Integer> aliases,
    List<Object> parameters,
    List<PostOp> postOps) {

  /** Returns the key of {@code step}, if its work has {@link JitWork#tilingParameters}. */
  public static Optional<TilingKey> of(Step.Jit step) {
    JitWork work = step.work();
    Optional<List<Object>> parameters = work.tilingParameters();
    if (parameters.isEmpty()) {
      return Optional.empty();
    }
    List<Layout> layouts = new ArrayList<>();
    List<Integer> aliases = new ArrayList<>();
    List<Storage> storages = new ArrayList<>();
    for (StepOperand tensor : step.touched()) {
      layouts.add(tensor.layout());
      storages.add(tensor.storage());
      aliases.add(Relocation.position(storages, tensor.storage()));
    }
    return Optional.of(
        new TilingKey(work.getClass(), layouts, aliases, parameters.get(), work.postOps()));
  }
}
