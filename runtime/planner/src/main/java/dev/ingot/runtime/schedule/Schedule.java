package dev.ingot.runtime.schedule;

import java.util.List;

/**
 * The steps that compute a program. Its inputs and outputs are dense and row-major, unless they
 * stay in a {@link StateStorage}.
 */
public record Schedule(List<StepOperand> inputs, List<Step> steps, List<StepOperand> outputs) {
  public Schedule withSteps(List<Step> others) {
    return new Schedule(inputs, List.copyOf(others), outputs);
  }
}
