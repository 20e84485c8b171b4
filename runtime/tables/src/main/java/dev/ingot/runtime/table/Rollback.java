package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.List;

/**
 * Confirms and reverts tables. It notes each confirm, so that one which was cut short is never
 * reverted to.
 */
final class Rollback {
  /** The name under which a confirm of the whole store is noted. No table can have it. */
  private static final String WHOLE_STORE = "";

  private final TableStorage storage;

  Rollback(TableStorage storage) {
    this.storage = storage;
  }

  /** Confirms all {@code tables} of the store, after which those made later can be reverted too. */
  void confirmStore(List<Table> tables) {
    confirm(tables);
    storage.noteConfirm(WHOLE_STORE, Confirmation.DONE);
  }

  void confirm(List<Table> tables) {
    tables.forEach(Table::checkWhole);
    tables.forEach(table -> storage.noteConfirm(table.name(), Confirmation.BEGUN));
    for (Table table : tables) {
      table.confirmContents();
      storage.noteConfirm(table.name(), Confirmation.DONE);
    }
  }

  void revert(List<Table> tables) {
    tables.forEach(this::checkConfirmed);
    try (BulkChange change = new BulkChange(storage, "a revert")) {
      tables.forEach(table -> change.replaces(table.name()));
      tables.forEach(Table::revertContents);
      change.finish();
    }
  }

  private void checkConfirmed(Table table) {
    Confirmation own = storage.confirmation(table.name());
    if (own == Confirmation.BEGUN) {
      throw new IngotException(
          "table %s: its last confirm has not finished, so a revert would undo only some updates"
              .formatted(table.name()));
    }
    if (own == Confirmation.NONE && storage.confirmation(WHOLE_STORE) == Confirmation.NONE) {
      throw new IngotException(
          "table " + table.name() + ": has never been confirmed, so there is nothing to revert to");
    }
  }
}
