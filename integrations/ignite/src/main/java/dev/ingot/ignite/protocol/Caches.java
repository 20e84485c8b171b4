package dev.ingot.ignite.protocol;

import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.apache.ignite.cache.CacheAtomicityMode;
import org.apache.ignite.cache.CacheMode;
import org.apache.ignite.cache.CacheWriteSynchronizationMode;
import org.apache.ignite.cache.PartitionLossPolicy;
import org.apache.ignite.cache.affinity.rendezvous.RendezvousAffinityFunction;
import org.apache.ignite.configuration.CacheConfiguration;

/**
 * The caches of a store. Their names carry the version of all that workers and servers exchange.
 */
public final class Caches {
  public static final int VERSION = 2;

  /** There are few partitions, since a scan asks for each in turn. */
  public static final int PARTITIONS = 64;

  private static final String PREFIX = "ingot.v" + VERSION + ".";

  /** The spec of each table by name, on every server. */
  public static final String SPECS = PREFIX + "specs";

  /** Keys that every server has. */
  public static final String CONTROL = PREFIX + "control";

  /** The key that tells the servers to stop. */
  public static final String STOP = "stop";

  /** Starts the key that tells how far the last confirm of a name has got. */
  public static final String CONFIRMED = "confirmed/";

  /** Starts the key of the mark that a table has during a load, a revert, a clear or a copy. */
  public static final String CHANGING = "changing/";

  /** The cells of dense blocks, mailboxes and barriers. */
  public static final String SHARED = PREFIX + "shared";

  private static final String ROWS = PREFIX + "rows.";

  private Caches() {}

  /** Returns the cache of a sparse table, which has a cell by key. */
  public static String rowsOf(String table) {
    return ROWS + UUID.nameUUIDFromBytes(table.getBytes(StandardCharsets.UTF_8));
  }

  /** Returns what a server starts with. The last is the template for sparse tables. */
  public static CacheConfiguration<?, ?>[] configurations() {
    return new CacheConfiguration<?, ?>[] {
      replicated(SPECS), replicated(CONTROL), partitioned(SHARED), partitioned(ROWS + "*")
    };
  }

  private static CacheConfiguration<?, ?> replicated(String name) {
    return safe(name).setGroupName(PREFIX + "replicated").setCacheMode(CacheMode.REPLICATED);
  }

  private static CacheConfiguration<?, ?> partitioned(String name) {
    return safe(name).setGroupName(PREFIX + "partitioned").setBackups(1).setReadFromBackup(false);
  }

  /**
   * A change is acknowledged when every copy has it, and lost rows are an error, never zeros. A
   * backup is on another machine than its row, unless there is only one.
   */
  private static CacheConfiguration<?, ?> safe(String name) {
    return new CacheConfiguration<>(name)
        .setAtomicityMode(CacheAtomicityMode.ATOMIC)
        .setWriteSynchronizationMode(CacheWriteSynchronizationMode.FULL_SYNC)
        .setPartitionLossPolicy(PartitionLossPolicy.READ_WRITE_SAFE)
        .setAffinity(new RendezvousAffinityFunction(/* exclNeighbors= */ true, PARTITIONS));
  }
}
