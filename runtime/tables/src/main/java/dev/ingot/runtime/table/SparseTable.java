package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.RowBlock;
import dev.ingot.runtime.table.row.RowView;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * Rows of weights by unsigned 64-bit key, which pushes create and train.
 *
 * <pre>{@code
 * SparseTable table = store.sparse("fields", 8);
 * float[] weights = table.pull(17, 93);
 * table.push(new Push(8, 1).add(17, 1, gradient));
 * }</pre>
 */
public final class SparseTable extends Table {
  /** What a table holds. */
  public static final class Statistics {
    private final long rows;
    private final long admitted;
    private final double shows;
    private final double clicks;
    private final long bytes;

    private Statistics(long rows, long admitted, double shows, double clicks, long bytes) {
      this.rows = rows;
      this.admitted = admitted;
      this.shows = shows;
      this.clicks = clicks;
      this.bytes = bytes;
    }

    /** Returns the number of rows. */
    public long rows() {
      return rows;
    }

    /** Returns how many rows have all their weights. */
    public long admitted() {
      return admitted;
    }

    /** Returns the sum of all rows' {@code show}. */
    public double shows() {
      return shows;
    }

    /** Returns the sum of all rows' {@code click}. */
    public double clicks() {
      return clicks;
    }

    /** Returns the memory that the rows take, without any backup. */
    public long bytes() {
      return bytes;
    }

    /** Prints as {@code 2 rows, 1 admitted, 12.0 shows, 3.0 clicks, 640 bytes}. */
    @Override
    public String toString() {
      return String.format(
          Locale.ROOT,
          "%d rows, %d admitted, %.1f shows, %.1f clicks, %d bytes",
          rows,
          admitted,
          shows,
          clicks,
          bytes);
    }
  }

  private final SparseRows rows;
  private volatile RowRule rule;

  SparseTable(TableStore store, TableSpec.Sparse spec, SparseRows rows) {
    super(store);
    this.rows = rows;
    this.rule = new RowRule(spec);
  }

  @Override
  public TableSpec.Sparse spec() {
    return rule.spec();
  }

  /** Returns the number of weights in a row. */
  public int width() {
    return spec().width();
  }

  @Override
  public void configure(TableSettings settings) {
    store.redefine(spec().with(settings));
    rule = new RowRule(spec().with(settings));
  }

  /** Tells whether {@code key} is the table's {@code padding_id}. */
  public boolean isPadding(long key) {
    return rule.isPadding(key);
  }

  /** Returns the weights of each key, one row after another. An unknown key reads zeros. */
  public float[] pull(long... keys) {
    return pull(keys, false);
  }

  /** As the other {@code pull}. With {@code cvm}, two features of its counts start each row. */
  public float[] pull(long[] keys, boolean cvm) {
    float[] values = new float[Tensor.elementCount(new long[] {keys.length, rule.pulled(cvm)})];
    pull(keys, keys.length, cvm, values);
    return values;
  }

  /** Pulls the first {@code count} keys into the start of {@code values}. */
  public void pull(long[] keys, int count, boolean cvm, float[] values) {
    RowRule current = rule;
    if (count < 0 || count > keys.length || (long) count * current.pulled(cvm) > values.length) {
      throw fault(
          "cannot pull %d of %d keys into %d floats".formatted(count, keys.length, values.length));
    }
    checkWholeOnce();
    rows.pull(current, keys, count, cvm, values);
  }

  /** Pulls in the background, after the store's earlier asynchronous operations. */
  public CompletableFuture<float[]> pullAsync(long[] keys, boolean cvm) {
    long[] copy = keys.clone();
    return store.asyncQueue().supply(() -> pull(copy, cvm));
  }

  /**
   * Creates the rows that are new, counts the shows and clicks, and updates the weights.
   *
   * @throws IngotException if a number is not finite. Nothing has been pushed then.
   */
  public void push(Push push) {
    check(push);
    rows.push(rule, push);
  }

  /** Pushes a copy in the background, after the store's earlier asynchronous operations. */
  public CompletableFuture<Void> pushAsync(Push push) {
    check(push);
    Push copy = push.copy();
    return store.asyncQueue().run(() -> rows.push(rule, copy));
  }

  private void check(Push push) {
    checkWholeOnce();
    if (push.width() != width()) {
      throw fault("has rows of %d weights, but the push has %d".formatted(width(), push.width()));
    }
    for (int i = 0; i < push.size(); i++) {
      boolean finite = Float.isFinite(push.show(i) + push.click(i));
      for (int weight = 0; weight < push.width(); weight++) {
        finite &= Float.isFinite(push.gradient(i, weight));
      }
      if (!finite) {
        throw fault(
            "the gradient of the loss, or a count, is not finite for key %s, so nothing was pushed"
                .formatted(Long.toUnsignedString(push.key(i))));
      }
    }
  }

  /** Returns a copy of the row of a key, with all its fields, if there is one. */
  public Optional<Row> row(long key) {
    checkWholeOnce();
    List<Row> found = new ArrayList<>();
    read(new long[] {key}, block -> block.forEach(row -> found.add(Row.of(row))));
    return found.stream().findFirst();
  }

  /** Visits a copy of each row, in the order of the unsigned keys. */
  public void forEach(Consumer<Row> visitor) {
    read(keys(), block -> block.forEach(row -> visitor.accept(Row.of(row))));
  }

  /** Returns all keys, in unsigned order. */
  public long[] keys() {
    checkWhole();
    return keys(row -> true);
  }

  long[] keys(Predicate<RowView> filter) {
    LongStream.Builder found = LongStream.builder();
    rows.scan(
        row -> {
          if (filter.test(row)) {
            found.add(row.key() ^ Long.MIN_VALUE);
          }
        });
    long[] keys = found.build().toArray();
    Arrays.sort(keys);
    Arrays.setAll(keys, i -> keys[i] ^ Long.MIN_VALUE);
    return keys;
  }

  /** Hands the rows of those keys that have one to {@code visitor}, in order and in blocks. */
  void read(long[] keys, Consumer<RowBlock> visitor) {
    RowBlock block = new RowBlock(width(), keys.length);
    for (int from = 0, to; from < keys.length; from = to) {
      to = from + Math.min(block.capacity(), keys.length - from);
      block.clear();
      rows.read(Arrays.copyOfRange(keys, from, to), block);
      visitor.accept(block);
    }
  }

  /**
   * Ages every row by a day, decays its counts, and returns how many rows that drops. After a
   * shrink that broke off, it ages only the rows that one had not reached.
   */
  public long shrink() {
    return Objects.requireNonNull(store.shrink(List.of(name())).get(name()));
  }

  /** Returns the {@code show} that only the hottest rows exceed, whose share is the cache rate. */
  public float cacheThreshold() {
    double share = spec().settings().number(TableSetting.CACHE_RATE);
    // The margin keeps a product that is whole but for its rounding from going up by one.
    long hottest = (long) Math.ceil(share * (double) statistics().rows() - 1e-6);
    PriorityQueue<Float> highest = new PriorityQueue<>();
    rows.scan(
        row -> {
          if (highest.size() <= hottest) {
            highest.add(row.show());
          } else if (row.show() > highest.element()) {
            highest.remove();
            highest.add(row.show());
          }
        });
    return highest.size() > hottest ? highest.element() : 0;
  }

  /** Goes through all rows and counts them. */
  public Statistics statistics() {
    checkWhole();
    long[] counts = new long[2];
    double[] sums = new double[2];
    rows.scan(
        row -> {
          counts[0]++;
          counts[1] += row.isAdmitted() ? 1 : 0;
          sums[0] += row.show();
          sums[1] += row.click();
        });
    return new Statistics(counts[0], counts[1], sums[0], sums[1], rows.bytes());
  }

  /** Copies every row. Other rows of the target stay. */
  @Override
  public SparseTable copyTo(TableStore target, String name) {
    return copyTo(target, name, keys());
  }

  /** Copies the rows of {@code keys}, with their counts and their optimiser's state. */
  public SparseTable copyTo(TableStore target, String name, long[] keys) {
    checkWhole();
    SparseTable copy = target.fitting(new TableSpec.Sparse(name, width(), spec().settings()));
    try (BulkChange change = target.beginChange("a copy of table " + name())) {
      change.amends(name);
      read(keys, copy.rows::write);
      change.finish();
    }
    return copy;
  }

  /**
   * Pulls the rows of {@code keys} into a new embedded store, under this table's name. A model that
   * is loaded with that store reads them without asking a server. The caller closes it.
   */
  public TableStore pullToLocal(long... keys) {
    return pullToLocal(keys, 1);
  }

  /** As the other {@code pullToLocal}, with up to {@code threads} requests under way at a time. */
  public TableStore pullToLocal(long[] keys, int threads) {
    if (threads < 1) {
      throw fault("a pull needs at least 1 thread, but not " + threads);
    }
    int shares = Math.max(1, Math.min(threads, keys.length));
    TableStore local = TableStore.embedded();
    ExecutorService pool = Executors.newFixedThreadPool(shares);
    try {
      CompletableFuture<?>[] copies = new CompletableFuture<?>[shares];
      for (int i = 0; i < shares; i++) {
        long from = (long) keys.length * i / shares;
        long to = (long) keys.length * (i + 1) / shares;
        long[] share = Arrays.copyOfRange(keys, (int) from, (int) to);
        copies[i] = CompletableFuture.runAsync(() -> copyTo(local, name(), share), pool);
      }
      CompletableFuture.allOf(copies).join();
      return local;
    } catch (CompletionException e) {
      local.close();
      throw e.getCause() instanceof IngotException failure ? failure : e;
    } finally {
      pool.shutdown();
    }
  }

  @Override
  public void clear() {
    store.replaceContents(name(), "a clear", rows::clear);
  }

  @Override
  public void confirm() {
    store.rollback().confirm(List.of(this));
  }

  @Override
  public void revert() {
    store.rollback().revert(List.of(this));
  }

  @Override
  void confirmContents() {
    rows.confirm();
  }

  @Override
  void revertContents() {

    rows.revert();
  }

  RowRule rule() {
    return rule;
  }

  SparseRows rows() {
    return rows;
  }
}
