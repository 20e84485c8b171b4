package dev.ingot.runtime.lowering;

import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.lowering.emit.RewriteLog;
import dev.ingot.runtime.lowering.passes.Bf16Lowering;
import dev.ingot.runtime.lowering.passes.BlockedLayout;
import dev.ingot.runtime.lowering.passes.ByteResiduals;
import dev.ingot.runtime.lowering.passes.GatedLayers;
import dev.ingot.runtime.lowering.passes.OuterProducts;
import dev.ingot.runtime.lowering.passes.WeightSplitting;
import dev.ingot.runtime.lowering.passes.WeightStreaming;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.SizeTrace;
import dev.ingot.runtime.tiling.DepthFirstTiling;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The planner: a pure function from a program and a description of a machine to a schedule. Each
 * pass leaves remarks on the steps that it makes or declines to change.
 */
public final class Planner {
  private final ConstantStore constants;
  private final TargetMachine machine;
  private final Chooser chooser;
  private final RewriteLog rewrites = new RewriteLog();
  private final IdentityHashMap<JitWork, WorkRecipe> recipes = new IdentityHashMap<>();

  private Planner(ConstantStore constants, TargetMachine machine, Chooser chooser) {
    this.constants = constants;
    this.machine = machine;
    this.chooser = chooser;
  }

  public static Schedule plan(
      Program program, ConstantStore constants, TargetMachine machine, Chooser chooser) {
    return planRange(program, constants, machine, chooser).recorded();
  }

  /** Plans for the sizes of {@code program}, and for all others that lead to the same decisions. */
  public static SymbolicSchedule planRange(
      Program program, ConstantStore constants, TargetMachine machine, Chooser chooser) {
    return new Planner(constants, machine, chooser).plan(program);
  }

  private SymbolicSchedule plan(Program recorded) {
    Program program = ByteResiduals.inlined(recorded, rewrites);
    program = separateGatedLayers(program);
    program = OuterProducts.multiplied(program, rewrites);
    program = splitOffloadedWeights(program);
    Schedule schedule = lowerKernels(program);
    schedule = Bf16Lowering.of(schedule, program, machine);
    DepthFirstTiling depthFirst = new DepthFirstTiling(schedule);
    schedule = groupDepthFirst(depthFirst, program);
    schedule = streamOffloadedWeights(schedule);
    return generalize(schedule, depthFirst, program);
  }

  /**
   * Tuned choices and the verdict on blocked channels hold for one size. So do transfers from disk
   * for layers that another size could group differently.
   */
  private SymbolicSchedule generalize(
      Schedule schedule, DepthFirstTiling depthFirst, Program program) {
    Optional<SizeTrace> trace = program.trace();
    List<List<Step>> runs = depthFirst.runs();
    boolean streams = constants.disk().isPresent();
    return trace.isPresent()
            && chooser.equals(Chooser.BY_ESTIMATE)
            && (!streams || runs.stream().allMatch(run -> run.size() == 1))
            && (machine.jit().isPresent() || !BlockedLayout.suits(program))
        ? new Generalization(program, recipes)
            .of(
                schedule,
                streams ? schedule.steps().stream().map(List::of).toList() : runs,
                trace.get())
        : SymbolicSchedule.of(schedule);
  }

  private Program separateGatedLayers(Program program) {
    boolean packs =
        machine.jit().isPresent()
            && constants.disk().isEmpty()
            && !Bf16Lowering.appliesTo(program, machine);
    return GatedLayers.separated(program, packs, rewrites);
  }

  private Program splitOffloadedWeights(Program program) {
    return constants.disk().isPresent()
        ? WeightSplitting.of(program, constants.disk().get(), rewrites)
        : program;
  }

  /**
   * Lowers with channels in blocks if that is worth a try and pays off, and else with channels
   * last.
   */
  private Schedule lowerKernels(Program program) {
    if (machine.jit().isPresent()
        || machine.oneDnn().absence().isPresent()
        || Bf16Lowering.appliesTo(program, machine)) {
      return lower(program, false);
    }
    if (!BlockedLayout.suits(program)) {
      return BlockedLayout.explained(lower(program, false), BlockedLayout.UNSUITED);
    }
    Schedule blocked = lower(program, true);
    BlockedLayout.LayoutVerdict verdict = BlockedLayout.judge(blocked);
    return BlockedLayout.explained(
        verdict.paysOff() ? blocked : lower(program, false), verdict.reason());
  }

  /** Lowers once, or without oneDNN until all nodes that would need it are known beforehand. */
  private Schedule lower(Program program, boolean blocked) {
    Set<Value> lackingPrimitives = new HashSet<>();
    while (true) {
      int known = lackingPrimitives.size();
      Schedule schedule =
          new KernelLowering(program, constants, machine, chooser, rewrites, recipes, blocked)
              .schedule(lackingPrimitives);
      if (lackingPrimitives.size() == known) {
        return schedule;
      }
    }
  }

  private Schedule groupDepthFirst(DepthFirstTiling depthFirst, Program program) {
    if (!depthFirst.findsGroups()) {
      return depthFirst.schedule(false);
    }
    String signature =
        "plan "
            + program.inputs().stream()
                .map(input -> input.shape().toString())
                .collect(Collectors.joining(" "));
    Chooser.Question question =
        new Chooser.Question("", signature, List.of(Method.DEPTH_FIRST, Method.LAYERS));
    return depthFirst.schedule(chooser.choose(question) == Method.DEPTH_FIRST);
  }

  private Schedule streamOffloadedWeights(Schedule schedule) {
    return constants.disk().isPresent()
        ? WeightStreaming.of(schedule, constants.disk().get())
        : schedule;
  }
}
