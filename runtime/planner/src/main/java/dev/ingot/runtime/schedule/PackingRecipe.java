package dev.ingot.runtime.schedule;

import java.util.Optional;
import java.util.function.LongFunction;

/** How JIT kernels rearrange weights. It is a record, so that equal results are shared. */
public interface PackingRecipe {
  /** Returns the number of floats in the result. */
  long floats();

  /** Returns the work that fills {@code result}, a vector of that length. */
  JitWork work(StepOperand source, StepOperand result);

  /** Returns the form of this recipe that packs a few rows at a time, if it has one. */
  default Optional<ByRows> byRows() {
    return Optional.empty();
  }

  /**
   * Says that the source's first axis can be cut at each multiple of {@code unit}, and that each
   * part's result begins as many bytes in as the part does in a row-major source.
   *
   * @param part gives the recipe for so many rows
   */
  record ByRows(long unit, LongFunction<PackingRecipe> part) {}
}
