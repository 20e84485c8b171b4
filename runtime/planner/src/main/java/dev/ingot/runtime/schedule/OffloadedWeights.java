package dev.ingot.runtime.schedule;

import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.program.Value;

/** What the planner knows of the weights that each call reads from disk. */
public interface OffloadedWeights {
  /** Returns the size of each buffer that they pass through. */
  long bufferBytes();

  /** Tells whether {@code value} is a weight on disk, or a view or an excerpt of one. */
  boolean holds(Value value);

  /** Tells whether {@code storage} is made from a weight on disk, and so lives there too. */
  boolean holds(Storage storage);

  /** Returns a gather from a row-major {@code table} that this holds. It takes only the indices. */
  Loop gather(StepOperand table, int axis);
}
