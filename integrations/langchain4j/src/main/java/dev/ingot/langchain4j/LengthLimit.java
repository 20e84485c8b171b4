package dev.ingot.langchain4j;

import dev.ingot.runtime.program.UnmetSizeException;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import java.util.function.IntConsumer;

/**
 * Finds how many tokens an encoder can take, by trying. No ONNX file states that: it follows from a
 * table of positions and how it is indexed, and some encoders have none. Lengths are tried only as
 * texts need them, in powers of two, and then by bisection once one is refused.
 */
final class LengthLimit {
  /**
   * Nearly all encoders take this length. Beyond it, a trial at most doubles, so that none is huge.
   */
  private static final int USUAL = 512;

  private final IntConsumer trial;
  private volatile int taken;
  private volatile int most;

  /** Takes a length that is known to be safe, the most that is wanted, and a call at any length. */
  LengthLimit(int taken, int most, IntConsumer trial) {
    this.taken = taken;
    this.most = most;
    this.trial = trial;
  }

  /** Returns {@code length} if the encoder takes it, and else the most that it takes. */
  int clamp(int length) {
    if (taken < Math.min(length, most)) {
      search(length);
    }
    return Math.min(length, most);
  }

  private synchronized void search(int length) {
    while (taken < Math.min(length, most)) {
      long powerOfTwo = Long.highestOneBit(2L * length - 1);
      int next = (int) Math.min(most, Math.min(powerOfTwo, Math.max(USUAL, 2L * taken)));
      if (takes(next)) {
        taken = next;
      } else {
        bisect(next);
      }
    }
  }

  private void bisect(int refused) {
    int low = taken;
    int high = refused;
    while (high - low > 1) {
      int middle = (low + high) >>> 1;
      if (takes(middle)) {
        low = middle;
      } else {
        high = middle;
      }
    }
    if (low == 0) {
      // The length is not the trouble, so the caller gets the encoder's own error.
      trial.accept(refused);
    }
    most = low;
    taken = low;
  }

  /** Any other failure, such as a lack of memory, says nothing of the encoder and is passed on. */
  private boolean takes(int length) {
    try {
      trial.accept(length);
      return true;
    } catch (IngotException e) {
      if (e instanceof RefusedValueException || e.getCause() instanceof UnmetSizeException) {
        return false;
      }
      throw e;
    }
  }
}
