package dev.ingot.runtime.cuda;

import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.tensor.RefusedValueException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * A word of pinned memory in which a kernel reports bad data. Bits 0 to 22 are the step's number,
 * from 1. Bit 23 marks a division by zero, and otherwise the rest is an index that is out of range.
 */
final class FaultWord implements AutoCloseable {
  private static final int STEP_BITS = 23;

  private final PinnedMemory memory = new PinnedMemory(Long.BYTES);
  private final ByteBuffer word = memory.buffer(0, Long.BYTES).putLong(0, 0);

  long address() {
    return memory.address();
  }

  /** Throws if one of {@code steps}, which have finished, reported a fault, and clears that. */
  void check(List<PlanStep> steps) {
    long fault = word.getLong(0);
    if (fault != 0) {
      word.putLong(0, 0);
      String node = steps.get((int) (fault & ((1 << STEP_BITS) - 1)) - 1).node();
      boolean division = (fault & (1 << STEP_BITS)) != 0;
      throw new RefusedValueException(
          "node %s: %s"
              .formatted(
                  node,
                  division
                      ? "an integer is divided by zero"
                      : "the index " + (fault >> (STEP_BITS + 1)) + " is out of range"));
    }
  }

  @Override
  public void close() {
    memory.close();
  }
}
