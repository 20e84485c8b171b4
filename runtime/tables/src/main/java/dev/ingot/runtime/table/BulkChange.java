package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A load, revert, clear, copy or shrink, which takes many requests and is not atomic. Each table
 * that it touches stays marked until all are done, so that a worker's death leaves none half
 * changed unseen.
 */
final class BulkChange implements AutoCloseable {
  private final TableStorage storage;
  private final String description;
  private final List<ChangeMark> marks = new ArrayList<>();
  private boolean finished;

  /** Takes what messages call the change, such as {@code a load of day1/full.tables}. */
  BulkChange(TableStorage storage, String description) {
    this.storage = storage;
    this.description = description;
  }

  /** Throws if a change of a table was abandoned. */
  static void checkNoneAbandoned(TableStorage storage, String table) {
    Optional<String> abandoned = storage.abandonedChange(table);
    if (abandoned.isPresent()) {
      throw halfChanged(table, abandoned.get());
    }
  }

  /** Marks a table whose contents will all be replaced, which repairs any abandoned change. */
  void replaces(String table) {
    marks.add(storage.markChange(table, description));
  }

  /** Marks a table of which some rows will change. That repairs only this same change. */
  void amends(String table) {
    Optional<String> abandoned = storage.abandonedChange(table);
    if (abandoned.isPresent() && !abandoned.get().equals(description)) {
      throw halfChanged(table, abandoned.get());
    }
    replaces(table);
  }

  /** Notes that every marked table is whole again. */
  void finish() {
    finished = true;
  }

  @Override
  public void close() {
    endFrom(0);
  }

  /** A mark that fails to end keeps none of the later ones from ending. */
  private void endFrom(int index) {
    if (index < marks.size()) {
      try {
        marks.get(index).end(finished);
      } finally {
        endFrom(index + 1);
      }
    }
  }

  static IngotException halfChanged(String table, String change) {
    return new IngotException(
        "table %s: is half changed, as %s did not finish. Repeat that, load a full save, revert or clear"
            .formatted(table, change));
  }
}
