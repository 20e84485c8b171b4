package dev.ingot.runtime.tuning;

import dev.ingot.runtime.lowering.choice.Method;
import java.util.List;

/**
 * What timing a model's alternatives has found.
 *
 * @param changes the decisions that differ from the estimates, in the order of the plan
 * @param defaultNanos the median time of a call of the untuned plan
 * @param speedup of the tuned plan over the untuned one, in the median round
 */
public record Tuning(Choices choices, List<Change> changes, long defaultNanos, double speedup) {
  /**
   * One decision, for all kernels of a signature.
   *
   * @param nodes those kernels, or none if the decision is about the whole plan
   */
  public record Change(String signature, List<String> nodes, Method estimated, Method chosen) {}
}
