package dev.ingot.runtime;

import java.util.List;
import org.jetbrains.annotations.ApiStatus;

/**
 * One step of the plan that a model runs for some input shapes.
 *
 * @param node the kernel that the step is part of, or prepares an operand for
 * @param kind what it computes, such as {@code conv}, {@code matmul} or {@code reorder}
 * @param implementation the name of the JIT kernel, oneDNN code or GPU kernel that runs, or {@code
 *     java}
 * @param postOps the post-ops that are fused into the step
 * @param result the type and the layout of what it writes
 * @param operations twice the multiplications of a convolution or a matmul, and 0 for any other
 *     step
 * @param bytes the size of all that it reads and writes
 * @param nodes the names of the placed stage's nodes that it covers. A node may have several steps,
 *     and one that needs no work, such as a reshape, is listed by a neighbour's.
 * @param reasons what the planner decided or refused here and why, each as {@code topic: text}
 * @param slowFallback whether it runs scalar code, for want of a kernel. One of its reasons then
 *     has the topic {@code fallback}.
 */
public record PlanStep(
    String node,
    String kind,
    String implementation,
    List<String> postOps,
    String result,
    long operations,
    long bytes,
    List<String> nodes,
    List<String> reasons,
    boolean slowFallback) {
  public PlanStep {
    postOps = List.copyOf(postOps);
    nodes = List.copyOf(nodes);
    reasons = List.copyOf(reasons);
  }

  /** Describes a step that covers {@code node} alone, and gives no reasons. */
  public PlanStep(
      String node,
      String kind,
      String implementation,
      List<String> postOps,
      String result,
      long operations,
      long bytes) {
    this(
        node,
        kind,
        implementation,
        postOps,
        result,
        operations,
        bytes,
        List.of(node),
        List.of(),
        false);
  }

  /**
   * Returns this step with other nodes and reasons, which tell whether it is a slow fallback.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public PlanStep explained(List<String> covered, List<String> why) {
    boolean slow = why.stream().anyMatch(reason -> reason.startsWith("fallback: "));
    return new PlanStep(
        node, kind, implementation, postOps, result, operations, bytes, covered, why, slow);
  }

  /** Tells whether the step adds its result to a residual, in that residual's memory. */
  public boolean sumsInPlace() {
    return postOps.contains("sum");
  }
}
