package dev.ingot.runtime.lowering;

import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.schedule.SymbolicSchedule.Part;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Guards;
import dev.ingot.runtime.shape.SizeTrace;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.tiling.DepthFirstTiling;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Turns the schedule of one call into that of all calls that meet the guards of its planning. */
final class Generalization {
  private final Map<JitWork, WorkRecipe> recipes;

  /** Takes the recipe of each work that has one, by identity. */
  Generalization(Map<JitWork, WorkRecipe> recipes) {
    this.recipes = recipes;
  }

  /** Generalises {@code recorded}, whose steps {@code depthFirst} has grouped. */
  SymbolicSchedule of(Schedule recorded, DepthFirstTiling depthFirst, SizeTrace trace) {
    List<List<Step>> runs = depthFirst.runs();
    runs.forEach(run -> run.forEach(this::pinUnlessResizable));
    Guards guards = trace.guards();
    if (!guards.leaveAnyFree()) {
      return SymbolicSchedule.of(recorded);
    }
    List<Part> parts = new ArrayList<>();
    for (List<Step> run : runs) {
      if (varies(run, guards)) {
        parts.add(new SymbolicSchedule.Varying(run, sizes -> grouped(resolved(run, sizes))));
      } else {
        for (Step step : grouped(resolved(run, SizeValues.RECORDED))) {
          parts.add(new SymbolicSchedule.Fixed(step));
        }
      }
    }
    return new SymbolicSchedule(recorded, guards, parts);
  }

  /** A loop in Java takes any sizes. A primitive, or work without a recipe, is made for one. */
  private void pinUnlessResizable(Step step) {
    boolean resizable =
        step instanceof Step.Java
            || (step instanceof Step.Generated generated && recipes.containsKey(generated.work()));
    if (!resizable) {
      StepOperand.resolved(step.touched(), SizeValues.PINNED);
    }
  }

  /** Resolves the steps once, to see which sizes they ask for. */
  private boolean varies(List<Step> run, Guards guards) {
    List<SymInt> asked = new ArrayList<>();
    resolved(
        run,
        size -> {
          if (guards.varies(size)) {
            asked.add(size);
          }
          return size.recorded();
        });
    return !asked.isEmpty();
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
    WorkRecipe recipe =
        step instanceof Step.Generated generated ? recipes.get(generated.work()) : null;
    return recipe == null ? step : new Step.Generated(provenance, step.kind(), recipe.make(sizes));
  }

  private static List<Step> grouped(List<Step> run) {
    return run.size() == 1
        ? run
        : new DepthFirstTiling(new Schedule(List.of(), run, List.of())).schedule(true).steps();
  }
}
