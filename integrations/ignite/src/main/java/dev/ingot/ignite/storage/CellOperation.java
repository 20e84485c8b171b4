package dev.ingot.ignite.storage;

import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a worker can have a server do to a cell. Each is defined beside the code that sends it. */
enum CellOperation {
  CONFIRM(arguments -> Edit.of((key, cell) -> cell.confirm())),
  REVERT(arguments -> Edit.of((key, cell) -> cell.revert())),
  REMOVE(arguments -> Edit.of((key, cell) -> cell.update(null))),
  PUSH_ROWS(IgniteRows::onPush),
  WRITE_ROWS(IgniteRows::onWrite),
  SETTLE_ROWS(IgniteRows::onSettle),
  AGE_ROWS(IgniteRows::onAge),
  CREATE_BLOCK(IgniteValues::onCreate),
  PULL_BLOCK(IgniteValues::onPull),
  SET_BLOCK(IgniteValues::onSet),
  DESCEND_BLOCK(IgniteValues::onDescend),
  SCALE_BLOCK(IgniteValues::onScale),
  ADD_TO_BLOCK(IgniteValues::onAdd),
  WRITE_BLOCK(IgniteValues::onWrite),
  POST(Mailbox::onPost),
  TAKE(Mailbox::onTake),
  ARRIVE(Barrier::onArrive);

  /** One request's work on each of its cells. */
  @FunctionalInterface
  interface Edit {
    /** Returns an answer for the worker, if there is one. */
    @Nullable Object apply(Object key, Cell cell);

    static Edit of(BiConsumer<Object, Cell> change) {
      return (key, cell) -> {
        change.accept(key, cell);
        return null;
      };
    }

    /** Returns this edit as part of a shrink, which passes over the cells that it has reached. */
    default Edit onceIn(long shrink) {
      return of(
          (key, cell) -> {
            if (cell.lastShrink() != shrink) {
              apply(key, cell);
              cell.noteShrink(shrink);
            }
          });
    }
  }

  private final Function<Object[], Edit> prepare;

  CellOperation(Function<Object[], Edit> prepare) {
    this.prepare = prepare;
  }

  /** Tells whether repeating the operation could fill any memory. */
  boolean addsData() {
    return this == PUSH_ROWS || this == WRITE_ROWS || this == CREATE_BLOCK || this == POST;
  }

  /** Reads a request's arguments, which are strings, numbers and arrays of primitives. */
  Edit prepare(Object[] arguments) {
    return prepare.apply(arguments);
  }
}
