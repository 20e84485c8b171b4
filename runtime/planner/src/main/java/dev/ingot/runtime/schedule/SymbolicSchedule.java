package dev.ingot.runtime.schedule;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.Guards;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * The schedule for all sizes that meet some guards. For each it gives the steps that the planner
 * would make, without planning.
 *
 * @param recorded the schedule of the call that was planned, which alone has all remarks
 */
public record SymbolicSchedule(Schedule recorded, Guards guards, List<SchedulePart> parts) {
  /** One step, or some neighbours. */
  public sealed interface SchedulePart {}

  /** A step that is the same for all sizes, though its operands may lie elsewhere. */
  public record Fixed(Step step) implements SchedulePart {}

  /**
   * Steps that depend on the sizes.
   *
   * @param layers those of the recorded call, before any depth-first grouping. If there are
   *     several, their groups depend on the sizes too.
   */
  public record Varying(List<Step> layers, Function<SizeValues, List<Step>> maker)
      implements SchedulePart {}

  /** A step that for all sizes is a {@link Step.Repeat} of part number {@code original}. */
  public record Repeated(Provenance provenance, int original, Relocation relocation)
      implements SchedulePart {}

  /** Returns a schedule that serves only the shapes of its own inputs. */
  public static SymbolicSchedule of(Schedule schedule) {
    List<SchedulePart> parts = new ArrayList<>();
    for (Step step : schedule.steps()) {
      parts.add(
          new Fixed(step instanceof Step.Java java ? java.resolved(SizeValues.RECORDED) : step));
    }
    return new SymbolicSchedule(
        new Schedule(
            StepOperand.resolved(schedule.inputs(), SizeValues.RECORDED),
            schedule.steps(),
            StepOperand.resolved(schedule.outputs(), SizeValues.RECORDED)),
        Guards.NONE,
        parts);
  }

  /** Returns the sizes of a call with {@code inputs}, if this schedule serves it. */
  public Optional<SizeValues> sizesOf(Tensor[] inputs) {
    Optional<SizeValues> sizes =
        guards.leaveAnyFree() ? guards.evaluate(inputs) : Optional.of(SizeValues.RECORDED);
    for (int i = 0; sizes.isPresent() && i < inputs.length; i++) {
      if (recorded.inputs().get(i).storage() instanceof StateStorage
          != OpaqueTensors.isOpaque(inputs[i])) {
        return Optional.empty();
      }
      Dims shape = recorded.inputs().get(i).shape();
      for (int axis = 0; axis < shape.rank(); axis++) {
        if (sizes.get().of(shape.sym(axis)) != inputs[i].size(axis)) {
          return Optional.empty();
        }
      }
    }
    return sizes;
  }

  /** Returns the schedule of one call. */
  public Schedule resolved(SizeValues sizes) {
    List<Step> steps = new ArrayList<>();
    int[] starts = new int[parts.size()];
    for (int i = 0; i < starts.length; i++) {
      starts[i] = steps.size();
      SchedulePart part = parts.get(i);
      if (part instanceof Fixed fixed) {
        steps.add(fixed.step());
      } else if (part instanceof Varying varying) {
        steps.addAll(varying.maker().apply(sizes));
      } else if (part instanceof Repeated repeated) {
        Step.Jit original = (Step.Jit) steps.get(starts[repeated.original()]);
        steps.add(new Step.Repeat(repeated.provenance(), original, repeated.relocation()));
      }
    }
    return new Schedule(
        resolved(recorded.inputs(), sizes), steps, resolved(recorded.outputs(), sizes));
  }

  /** Resolves a layout once for all operands that share it, as a decoder's caches do. */
  private static List<StepOperand> resolved(List<StepOperand> operands, SizeValues sizes) {
    IdentityHashMap<Layout, Layout> layouts = new IdentityHashMap<>();
    List<StepOperand> all = new ArrayList<>(operands.size());
    for (StepOperand operand : operands) {
      all.add(
          operand.with(
              layouts.computeIfAbsent(operand.layout(), layout -> layout.resolved(sizes))));
    }
    return all;
  }
}
