package dev.ingot.runtime.table;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jetbrains.annotations.ApiStatus;

/**
 * Holds the tables of a store, for any number of threads. The store has checked all arguments.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface TableStorage extends AutoCloseable {
  List<TableSpec> specs();

  /** Makes an empty table unless its name is taken, and returns the spec that the name has. */
  TableSpec create(TableSpec.Sparse spec);

  /** As the other {@code create}, for a table that starts with a copy of {@code initial}. */
  TableSpec create(TableSpec.Dense spec, float[] initial);

  /** Replaces the spec of a table with one that differs in its settings. */
  void redefine(TableSpec spec);

  SparseRows rows(TableSpec.Sparse spec);

  DenseValues values(TableSpec.Dense spec);

  /** Remembers, for all who share the storage, how far the confirm of this name has got. */
  void noteConfirm(String name, Confirmation progress);

  Confirmation confirmation(String name);

  /** Marks a table, which need not exist yet, in place of any mark that it has. */
  ChangeMark markChange(String table, String description);

  /** Describes the change that a table is marked with, if its worker has failed or is gone. */
  Optional<String> abandonedChange(String table);

  void send(int worker, Message message);

  Optional<Message> receive(int worker, String type, Duration timeout) throws InterruptedException;

  /** Tells whether all workers came in time. If not, the caller no longer counts as waiting. */
  boolean barrier(String name, int workers, Duration timeout) throws InterruptedException;

  void stopServers();

  void promoteServers();

  @Override
  void close();
}
