package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.Nullable;

/**
 * What a save or a load covers, and the name of its file. It is immutable.
 *
 * <pre>{@code
 * store.save(folder, Selection.all().withMode(Selection.Mode.DELTA).withPrefix("monday"));
 * }</pre>
 */
public final class Selection {
  /** Which rows of a sparse table are saved. */
  public enum Mode {
    /** Mode 0: every row. */
    FULL(0),
    /** Mode 1: the rows that have changed enough since the last delta. */
    DELTA(1),
    /** Mode 2: the rows whose {@code show} is above {@link SparseTable#cacheThreshold}. */
    CACHE(2);

    private final byte number;

    Mode(int number) {
      this.number = (byte) number;
    }

    /**
     * Returns the number that files and the command know this mode by.
     *
     * @hidden
     */
    @ApiStatus.Internal
    public byte number() {
      return number;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** How the name of a file of saved tables ends. */
  public static final String EXTENSION = ".tables";

  private static final Selection ALL = new Selection(Mode.FULL, List.of(), null, null);

  private final Mode mode;
  private final List<String> tables;
  private final @Nullable String prefix;

  /** The selected keys in ascending order, or null for all. */
  private final long @Nullable [] whitelist;

  private Selection(
      Mode mode, List<String> tables, @Nullable String prefix, long @Nullable [] whitelist) {
    this.mode = mode;
    this.tables = tables;
    this.prefix = prefix;
    this.whitelist = whitelist;
  }

  /** Selects every row of every table. */
  public static Selection all() {
    return ALL;
  }

  /** Sets what is saved. A load takes a file of any mode, unless it asks for a delta or a cache. */
  public Selection withMode(Mode newMode) {
    return new Selection(newMode, tables, prefix, whitelist);
  }

  /** Selects only these tables, or all if there are none. */
  public Selection withOnlyTables(Collection<String> names) {
    return new Selection(mode, List.copyOf(names), prefix, whitelist);
  }

  /** Names the file {@code <prefix>.tables}. By default the prefix is the name of the mode. */
  public Selection withPrefix(String newPrefix) {
    if (!newPrefix.matches("[^/\\\\\\p{Cc}]+")) {
      throw new IngotException("a prefix is the start of a file's name, but not " + newPrefix);
    }
    return new Selection(mode, tables, newPrefix, whitelist);
  }

  /** Selects only the sparse rows of these keys. */
  public Selection withWhitelist(long... keys) {
    long[] sorted = keys.clone();
    Arrays.sort(sorted);
    return new Selection(mode, tables, prefix, sorted);
  }

  /** Tells whether a path is named as a file of saved tables is. */
  static boolean isFile(Path path) {
    return path.toString().endsWith(EXTENSION);
  }

  /**
   * Returns {@code path} if it is a file, and else this selection's file in that folder.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Path fileAt(Path path) {
    if (!isFile(path) && !Files.isRegularFile(path)) {
      return path.resolve((prefix == null ? mode.toString() : prefix) + EXTENSION);
    }
    if (prefix != null) {
      throw new IngotException(path + ": is a file, but a prefix needs a folder");
    }
    return path;
  }

  /** Returns which rows are saved. */
  public Mode mode() {
    return mode;
  }

  List<String> tables() {
    return tables;
  }

  boolean hasWhitelist() {
    return whitelist != null;
  }

  boolean covers(long key) {
    return whitelist == null || Arrays.binarySearch(whitelist, key) >= 0;
  }

  boolean covers(String table) {
    return tables.isEmpty() || tables.contains(table);
  }
}
