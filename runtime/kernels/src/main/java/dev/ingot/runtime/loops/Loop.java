package dev.ingot.runtime.loops;

import dev.ingot.runtime.layout.Layout;
import java.util.List;

/** A Java kernel that is not yet bound to memory. */
@FunctionalInterface
public interface Loop {
  /** Returns what computes {@code result} from {@code operands}, each time that it is run. */
  Runnable bind(Elements result, List<Elements> operands);

  /**
   * Tells whether it only moves runs of neighbouring elements from its first operand, which no JIT
   * kernel would do faster.
   */
  default boolean movesRuns(Layout source, Layout result) {
    return false;
  }

  /** Tells whether it reads only as many elements of its first operand as it writes. */
  default boolean picksFromFirstOperand() {
    return false;
  }
}
