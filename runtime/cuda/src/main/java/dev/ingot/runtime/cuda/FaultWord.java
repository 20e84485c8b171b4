package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.tensor.RefusedValueException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/**
 * A word of pinned memory in which a kernel reports bad data. Bits 0 to 22 are the step's number,
 * from 1. The bits above are 1 for a division by zero, 3 for a failed assertion, and otherwise
 * twice an index that is out of range.
 */
final class FaultWord implements AutoCloseable {
  private static final int STEP_BITS = 23;
  private static final long DIVISION = 1;
  private static final long ASSERTION = 3;

  private final PinnedMemory memory = new PinnedMemory(Long.BYTES);
  private final ByteBuffer word = memory.buffer(0, Long.BYTES).putLong(0, 0);

  private final long address = memory.address();

  long address() {
    return address;
  }

  /**
   * Throws if one of the kernels of {@code nodes}, which have finished, reported a fault, and
   * clears that.
   *
   * @param refusals the message of each assertion, by its node
   */
  void check(List<String> nodes, Map<String, String> refusals) {
    long fault = word.getLong(0);
    if (fault != 0) {
      clear();
      String node = nodes.get((int) (fault & ((1 << STEP_BITS) - 1)) - 1);
      long cause = fault >> STEP_BITS;
      String message =
          cause == DIVISION
              ? "an integer is divided by zero"
              : cause == ASSERTION
                  ? refusals.get(node)
                  : "the index " + cause / 2 + " is out of range";
      throw new RefusedValueException("node " + node + ": " + message);
    }
  }

  /** Forgets any report. No kernel may be running. */
  void clear() {
    word.putLong(0, 0);
  }

  @Override
  public void close() {
    memory.close();
  }
}
