package dev.ingot.runtime.schedule;

import dev.ingot.runtime.shape.SymInt;

/** Memory that steps read or write. It gets an address when a plan is bound. */
public sealed interface Storage permits Temporary, Constant, Scratch, StateStorage {
  long bytes();

  /** As {@link #bytes}, but pins nothing. */
  default SymInt symBytes() {
    return SymInt.of(bytes());
  }
}
