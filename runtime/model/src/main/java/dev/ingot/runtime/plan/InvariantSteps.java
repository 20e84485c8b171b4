package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.DnnlStream;
import dev.ingot.runtime.memory.ArenaLayout;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.StateStorage;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.schedule.SymbolicSchedule.SchedulePart;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.SizeValues;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The buffers and steps of a plan that no size affects, such as the matmuls of a decoding step. The
 * buffers lie at the start of the arena, and the steps are bound once for all of the plan's
 * bindings. A plan for one size has no need of this, and leaves all to its one binding.
 */
final class InvariantSteps {
  private final ArenaLayout<Temporary> layout;
  private final List<Step> steps = new ArrayList<>();
  private final IdentityHashMap<Step, Integer> positions = new IdentityHashMap<>();
  private long scratchBytes;
  private @Nullable BoundSteps bound;
  private long generation;

  private static final class BoundSteps {
    final Span arena;
    final StepBinder binder;
    final List<Action> actions = new ArrayList<>();
    long scratchBytes;

    BoundSteps(Span arena, StepBinder binder, long scratchBytes) {
      this.arena = arena;
      this.binder = binder;
      this.scratchBytes = scratchBytes;
    }
  }

  InvariantSteps(SymbolicSchedule schedule) {
    if (!schedule.guards().leaveAnyFree() || streams(schedule)) {
      layout = new ArenaLayout<>(List.of(), NativeMemory.ALIGNMENT);
      return;
    }
    layout = layOut(schedule);
    for (SchedulePart part : schedule.parts()) {
      if (part instanceof SymbolicSchedule.Fixed fixed && staysPut(fixed.step())) {
        positions.put(fixed.step(), steps.size());
        steps.add(fixed.step());
        scratchBytes = Math.max(scratchBytes, Binding.scratchBytes(fixed.step()));
      }
    }
  }

  boolean includes(Step step) {
    return positions.containsKey(step);
  }

  /** Returns where the buffers lie, by their {@link Temporary#owner}s. */
  ArenaLayout<Temporary> layout() {
    return layout;
  }

  /** Returns the least scratch memory for these steps. It follows their buffers. */
  long scratchBytes() {
    return scratchBytes;
  }

  /**
   * Readies the steps for a run in {@code arena}, with so much scratch memory.
   *
   * @return how often they have been bound. Their earlier {@link #action}s are void once that
   *     grows.
   */
  long prepare(Plan plan, Span arena, long scratch, DnnlStream dnnlStream) {
    if (bound == null || !bound.arena.equals(arena)) {
      unbind();
      bound = bind(plan, arena, scratch, dnnlStream);
      generation++;
    } else if (bound.scratchBytes != scratch) {
      bound.binder.resizeScratch(scratch);
      bound.scratchBytes = scratch;
    }
    return generation;
  }

  /** Returns a step as it has been {@link #prepare}d, or null if it is not invariant. */
  @Nullable Action action(Step step) {
    Integer position = positions.get(step);
    return position == null ? null : Objects.requireNonNull(bound).actions.get(position);
  }

  void unbind() {
    if (bound != null) {
      bound.binder.close();
      bound = null;
    }
  }

  private BoundSteps bind(Plan plan, Span arena, long scratch, DnnlStream dnnlStream) {
    StepBinder binder =
        new StepBinder(
            plan,
            dnnlStream,
            arena.slice(layout.bytes(), scratch),
            storage ->
                storage instanceof Temporary temporary
                    ? arena.slice(layout.offset(temporary.owner()), temporary.symBytes().recorded())
                    : plan.resident((Constant) storage));
    BoundSteps result = new BoundSteps(arena, binder, scratch);
    TilingCache tilings = new TilingCache(plan.jitKernels());
    try {
      for (Step step : steps) {
        result.actions.add(binder.bind(step, tilings));
      }
    } catch (RuntimeException failure) {
      binder.close();
      throw failure;
    }
    return result;
  }

  /** Weights from disk lie wherever the buffers of a binding put them. */
  private static boolean streams(SymbolicSchedule schedule) {
    for (Step step : schedule.recorded().steps()) {
      if (step instanceof Step.Sync) {
        return true;
      }
    }
    return false;
  }

  private boolean staysPut(Step step) {
    for (Storage storage : step.storages()) {
      if (storage instanceof Constant.SizeList
          || storage instanceof StateStorage
          || (storage instanceof Temporary temporary && !layout.holds(temporary.owner()))) {
        return false;
      }
    }
    return true;
  }

  /** Lays out the buffers whose size and lifetime are the same in all calls. */
  private static ArenaLayout<Temporary> layOut(SymbolicSchedule schedule) {
    List<List<Storage>> uses = new ArrayList<>();
    Set<Temporary> regrouped = new HashSet<>();
    Schedule recorded = schedule.recorded();
    uses.add(StepOperand.storages(recorded.inputs()));
    for (SchedulePart part : schedule.parts()) {
      if (part instanceof SymbolicSchedule.Fixed fixed) {
        uses.add(fixed.step().storages());
      } else if (part instanceof SymbolicSchedule.Repeated repeated) {
        uses.add(repeated.relocation().to());
      } else if (part instanceof SymbolicSchedule.Varying varying) {
        for (Step layer : varying.layers()) {
          // Workspaces are left out, since each binding has its own.
          List<Storage> touched = StepOperand.storages(layer.touched());
          uses.add(touched);
          for (Storage storage : touched) {
            if (varying.layers().size() > 1 && storage instanceof Temporary temporary) {
              regrouped.add(temporary.owner());
            }
          }
        }
      }
    }
    uses.add(StepOperand.storages(recorded.outputs()));
    return Binding.layOut(
        uses,
        buffer -> !schedule.guards().varies(buffer.symBytes()) && !regrouped.contains(buffer),
        SizeValues.RECORDED);
  }
}
