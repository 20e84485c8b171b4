package dev.ingot.runtime.schedule;

/** How JIT kernels rearrange weights. It is a record, so that equal results are shared. */
public interface PackingRecipe {
  /** Returns the number of floats in the result. */
  long floats();

  /** Returns the work that fills {@code result}, a vector of that length. */
  JitWork work(StepOperand source, StepOperand result);
}
