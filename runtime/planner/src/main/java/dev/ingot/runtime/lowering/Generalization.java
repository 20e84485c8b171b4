package dev.ingot.runtime.lowering;

import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Relocation;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.schedule.SymbolicSchedule.SchedulePart;
import dev.ingot.runtime.schedule.TilingKey;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Guards;
import dev.ingot.runtime.shape.SizeReads;
import dev.ingot.runtime.shape.SizeTrace;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.tiling.DepthFirstTiling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Turns the schedule of one call into that of all calls that meet the guards of its planning. */
final class Generalization {
  private final Map<JitWork, WorkRecipe> recipes;
  private final Map<String, OpCall> calls = new HashMap<>();
  private final List<SchedulePart> parts = new ArrayList<>();
  private final Map<Likeness, Original> originals = new HashMap<>();

  /** Steps that agree in this are made from the same sizes in the same way, and so tile alike. */
  private record Likeness(
      TilingKey recorded, List<Object> sizes, Class<?> recipe, @Nullable OpCall call) {}

  private record Original(int part, List<Storage> storages) {}

  /** Takes the recipe of each work that has one, by identity. */
  Generalization(Program program, Map<JitWork, WorkRecipe> recipes) {
    this.recipes = recipes;
    for (ProgramNode node : program.nodes()) {
      calls.put(node.name(), node.operation().call());
    }
  }

  /**
   * Generalises {@code recorded}, given its steps in the {@code runs} that could form depth-first
   * groups.
   */
  SymbolicSchedule of(Schedule recorded, List<List<Step>> runs, SizeTrace trace) {
    runs.forEach(run -> run.forEach(this::pinUnlessResizable));
    Guards guards = trace.guards();
    if (!guards.leaveAnyFree()) {
      return SymbolicSchedule.of(recorded);
    }
    for (List<Step> run : runs) {
      SizeReads reads = new SizeReads(guards);
      List<Step> remade = resolved(run, reads);
      if (reads.anyVaries()) {
        Optional<SchedulePart> repeated =
            run.size() == 1 ? asRepeated(run.get(0), remade.get(0), reads) : Optional.empty();
        parts.add(
            repeated.orElse(
                new SymbolicSchedule.Varying(run, sizes -> grouped(resolved(run, sizes)))));
      } else {
        for (Step step : grouped(remade)) {
          parts.add(new SymbolicSchedule.Fixed(step));
        }
      }
    }
    Schedule shared =
        new Schedule(
            sharingLayouts(recorded.inputs(), guards),
            recorded.steps(),
            sharingLayouts(recorded.outputs(), guards));
    return new SymbolicSchedule(shared, guards, parts);
  }

  /** Gives one instance to all layouts that are equal in every call. */
  private static List<StepOperand> sharingLayouts(List<StepOperand> operands, Guards guards) {
    Map<List<Object>, Layout> layouts = new HashMap<>();
    List<StepOperand> shared = new ArrayList<>();
    for (StepOperand operand : operands) {
      SizeReads reads = new SizeReads(guards);
      List<Object> key = List.of(operand.layout().resolved(reads), reads.symbols());
      shared.add(operand.with(layouts.computeIfAbsent(key, first -> operand.layout())));
    }
    return shared;
  }

  /** Finds an earlier step that the next part repeats, or else offers it to later ones. */
  private Optional<SchedulePart> asRepeated(Step step, Step remade, SizeReads reads) {
    if (!(step instanceof Step.Jit generated) || !keepsStorages(step, remade)) {
      return Optional.empty();
    }
    Class<?> recipe = Objects.requireNonNull(recipes.get(generated.work())).getClass();
    List<Storage> storages = step.storages();
    return TilingKey.of(generated)
        .map(key -> new Likeness(key, reads.symbols(), recipe, calls.get(step.provenance().name())))
        .map(likeness -> originals.putIfAbsent(likeness, new Original(parts.size(), storages)))
        .map(
            original ->
                new SymbolicSchedule.Repeated(
                    remade.provenance(),
                    original.part(),
                    new Relocation(original.storages(), storages)));
  }

  /** A recipe may make memory of its own each time, which no relocation could name. */
  @SuppressWarnings("ReferenceEquality") // A relocation goes by identity.
  private static boolean keepsStorages(Step step, Step remade) {
    List<Storage> first = step.storages();
    List<Storage> second = remade.storages();
    boolean same = true;
    for (int i = 0; i < first.size(); i++) {
      same &= first.get(i) == second.get(i);
    }
    return same;
  }

  /** A loop in Java takes any sizes. A primitive, or work without a recipe, is made for one. */
  private void pinUnlessResizable(Step step) {
    boolean resizable =
        step instanceof Step.Java
            || (step instanceof Step.Jit generated && recipes.containsKey(generated.work()));
    if (!resizable) {
      StepOperand.resolved(step.touched(), SizeValues.PINNED);
    }
  }

  private List<Step> resolved(List<Step> run, SizeValues sizes) {
    List<Step> steps = new ArrayList<>(run.size());
    for (Step step : run) {
      steps.add(resolved(step, sizes));
    }
    return steps;
  }

  /** Leaves out the remarks, which quote the recorded sizes. */
  private Step resolved(Step step, SizeValues sizes) {
    Provenance was = step.provenance();
    Provenance provenance = new Provenance(was.name(), was.label(), was.nodes(), List.of(), null);
    if (step instanceof Step.Java java) {
      return java.resolved(sizes).with(provenance);
    }
    WorkRecipe recipe = step instanceof Step.Jit generated ? recipes.get(generated.work()) : null;
    return recipe == null ? step : new Step.Jit(provenance, step.kind(), recipe.make(sizes));
  }

  private static List<Step> grouped(List<Step> run) {
    return run.size() == 1
        ? run
        : new DepthFirstTiling(new Schedule(List.of(), run, List.of())).schedule(true).steps();
  }
}
