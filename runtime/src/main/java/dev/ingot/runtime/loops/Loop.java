package dev.ingot.runtime.loops;

import java.util.List;

/** A Java kernel that is not yet bound to memory. */
@FunctionalInterface
public interface Loop {
  /** Returns what computes {@code result} from {@code operands}, each time that it is run. */
  Runnable bind(Elements result, List<Elements> operands);
}
