package dev.ingot.runtime.table;

import org.jetbrains.annotations.ApiStatus;

/**
 * How far the last confirm of a table, or of a whole store, has got.
 *
 * @hidden
 */
@ApiStatus.Internal
public enum Confirmation {
  NONE,
  /** It is under way, or its worker has died. A revert would give a mixture of two states. */
  BEGUN,
  DONE
}
