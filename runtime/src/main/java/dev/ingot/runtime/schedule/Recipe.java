package dev.ingot.runtime.schedule;

/** How generated routines rearrange weights. It is a record, so that equal results are shared. */
public interface Recipe {
  /** Returns the number of floats in the result. */
  long floats();

  /** Returns the work that fills {@code result}, a vector of that length. */
  RoutineWork work(Operand source, Operand result);
}
