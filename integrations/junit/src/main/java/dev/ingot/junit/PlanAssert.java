package dev.ingot.junit;

import static java.util.stream.Collectors.joining;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.PlanStep;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.opentest4j.AssertionFailedError;

/**
 * Assertions about the planned stage: the steps that run, and the planner's reasons. A name is that
 * of a node or of its value. A failure explains its nodes as {@code ingot inspect --why} does.
 *
 * <pre>{@code
 * assertThatPlan(Ingot.compile(Path.of("net.onnx")), Cpu.AVX2)
 *     .runsBy("/conv1/Conv", "ingot_avx2")
 *     .hasNoSlowFallback();
 * }</pre>
 */
public final class PlanAssert {
  private final Inspection planned;

  private PlanAssert(Inspection planned) {
    this.planned = planned;
  }

  /** Starts assertions about the plan for a fixed processor and one thread. */
  public static PlanAssert assertThatPlan(Compilation compilation, Cpu cpu) {
    return assertThatPlan(compilation, PlanOptions.defaults().withCpu(cpu));
  }

  /** Starts assertions about the plan for the machine and the sizes of {@code options}. */
  public static PlanAssert assertThatPlan(Compilation compilation, PlanOptions options) {
    return new PlanAssert(compilation.inspection().plan(options));
  }

  /** Asserts that a step of the node has an implementation that contains {@code part}. */
  public PlanAssert runsBy(String node, String part) {
    boolean found =
        planned.stepsOf(node).stream().anyMatch(step -> step.implementation().contains(part));
    return check(found, "expected " + node + " to run by " + part, List.of(node));
  }

  /** Asserts that a step of the node has a reason that contains {@code because}. */
  public PlanAssert hasReason(String node, String because) {
    boolean found =
        planned.stepsOf(node).stream()
            .flatMap(step -> step.reasons().stream())
            .anyMatch(reason -> reason.contains(because));
    return check(found, "expected the reason \"" + because + "\" for " + node, List.of(node));
  }

  /** Asserts that one step covers all these nodes, as a depth-first group does. */
  public PlanAssert sharesStep(String first, String second, String... more) {
    List<String> names = Stream.concat(Stream.of(first, second), Stream.of(more)).toList();
    List<PlanStep> shared = new ArrayList<>(planned.stepsOf(first));
    names.forEach(name -> shared.retainAll(planned.stepsOf(name)));
    return check(!shared.isEmpty(), "expected one step for " + names, names);
  }

  /** Asserts a bound on the steps of a node: its copies and split post-ops count too. */
  public PlanAssert takesAtMostSteps(String node, int most) {
    return check(
        planned.stepsOf(node).size() <= most,
        "expected at most " + most + " steps for " + node,
        List.of(node));
  }

  /** Asserts a bound on the number of steps in the whole plan. */
  public PlanAssert hasAtMostSteps(int most) {
    if (planned.steps().size() > most) {
      throw new AssertionFailedError(
          "expected at most " + most + " steps\n\n" + Format.IR.render(planned));
    }
    return this;
  }

  /** Asserts that no step runs scalar code, or on the host for want of a GPU kernel. */
  public PlanAssert hasNoSlowFallback() {
    List<PlanStep> slow = planned.steps().stream().filter(PlanStep::slowFallback).toList();
    return check(
        slow.isEmpty(),
        "expected no slow fallback",
        slow.stream().flatMap(step -> step.nodes().stream()).distinct().toList());
  }

  private PlanAssert check(boolean holds, String expectation, List<String> names) {
    if (!holds) {
      throw new AssertionFailedError(
          expectation + "\n\n" + names.stream().map(planned::why).collect(joining("\n")));
    }
    return this;
  }
}
