package dev.ingot.runtime.plan;

import dev.ingot.runtime.schedule.Storage;
import java.nio.ByteBuffer;
import java.util.List;

/** Task tables that lack only the addresses of their memory. */
public interface Relocatable {
  List<TaskTables.PhaseBounds> phases();

  /** Lists the memory that the tasks name. */
  List<Storage> storages();

  int bytes();

  /**
   * Writes the tables to {@code target}.
   *
   * @param addresses that of {@code target}, and then one for each of the {@link #storages}
   */
  void relocate(ByteBuffer target, long[] addresses);
}
