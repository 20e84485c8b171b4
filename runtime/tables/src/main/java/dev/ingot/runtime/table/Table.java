package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;

/** A table of a {@link TableStore}. Any number of threads may use it, until its store is closed. */
public abstract sealed class Table permits SparseTable, DenseTable {
  final TableStore store;
  private volatile boolean seenWhole;

  Table(TableStore store) {
    this.store = store;
  }

  /** Returns all that defines this table. */
  public abstract TableSpec spec();

  /** Returns the name in the store. */
  public final String name() {
    return spec().name();
  }

  /** Changes the settings. Other processes that have this table open keep the former ones. */
  public abstract void configure(TableSettings settings);

  /** Removes every row, or sets every dense value and its optimiser's state to zero. */
  public abstract void clear();

  /** Keeps every update so far, as the state that {@link #revert} goes back to. */
  public abstract void confirm();

  /**
   * Undoes every update since the last confirm, of this table or of its store.
   *
   * @throws IngotException if there has been none
   */
  public abstract void revert();

  /** Makes the table of this name in {@code target}, if need be, and copies all into it. */
  public abstract Table copyTo(TableStore target, String name);

  /** Confirms what the storage holds, without the checks and notes of {@link #confirm}. */
  abstract void confirmContents();

  /** Reverts what the storage holds, without the checks and marks of {@link #revert}. */
  abstract void revertContents();

  /** Throws if a worker has left this table half changed. */
  final void checkWhole() {
    store.checkWhole(name());
    seenWhole = true;
  }

  /** As {@link #checkWhole}, for pulls and pushes, which cannot afford a request each time. */
  final void checkWholeOnce() {
    if (!seenWhole) {
      checkWhole();
    }
  }

  final IngotException fault(String what) {
    return new IngotException("table " + name() + ": " + what);
  }
}
