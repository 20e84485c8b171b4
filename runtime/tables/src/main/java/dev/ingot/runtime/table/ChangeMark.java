package dev.ingot.runtime.table;

import org.jetbrains.annotations.ApiStatus;

/**
 * Tells a table's other users that a change of many rows is under way. A mark that is never removed
 * tells them that the change was abandoned.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface ChangeMark {
  /** Removes the mark of a change that has finished, or else leaves it as abandoned. */
  void end(boolean finished);
}
