package dev.ingot.ignite.storage;

import static java.util.stream.Collectors.toSet;

import dev.ingot.ignite.protocol.Caches;
import dev.ingot.ignite.storage.CellOperation.Edit;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.RowRule;
import dev.ingot.runtime.table.SparseRows;
import dev.ingot.runtime.table.Specs;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.row.KeySet;
import dev.ingot.runtime.table.row.RowBlock;
import dev.ingot.runtime.table.row.RowView;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A sparse table, with a cell for each row. Each {@code on} method is what a server does. */
final class IgniteRows implements SparseRows {
  private static final int KEYS_PER_REQUEST = 8192;

  /** A key of a push is sent as its show and its click, then its gradient. */
  private static final int COUNTS = 2;

  private final Connection connection;
  private final String cache;

  IgniteRows(Connection connection, String cache) {
    this.connection = connection;
    this.cache = cache;
  }

  @Override
  public void pull(RowRule rule, long[] keys, int count, boolean cvm, float[] values) {
    Map<Object, byte[]> entries = fetch(Arrays.stream(keys, 0, count));
    for (int i = 0; i < count; i++) {
      byte[] row = Cell.valueOf(entries.get(keys[i]));
      rule.pull(row == null ? null : RowView.of(row), cvm, values, i);
    }
  }

  @Override
  public void push(RowRule rule, Push push) {
    long[] keys = Arrays.copyOf(push.keys(), push.size());
    int stride = COUNTS + push.width();
    float[] numbers = new float[keys.length * stride];
    for (int i = 0; i < keys.length; i++) {
      numbers[i * stride] = push.show(i);
      numbers[i * stride + 1] = push.click(i);
      for (int weight = 0; weight < push.width(); weight++) {
        numbers[i * stride + COUNTS + weight] = push.gradient(i, weight);
      }
    }
    connection.applyAll(
        cache,
        setOf(Arrays.stream(keys).filter(key -> !rule.isPadding(key))),
        CellOperation.PUSH_ROWS,
        Specs.encode(rule.spec()),
        push.batchSize(),
        keys,
        IntStream.range(0, keys.length).map(push::slot).toArray(),
        numbers);
  }

  static Edit onPush(Object[] arguments) {
    RowRule rule = ruleOf(arguments[0]);
    Push push = new Push(rule.spec().width(), (Integer) arguments[1]);
    long[] keys = (long[]) arguments[2];
    int[] slots = (int[]) arguments[3];
    float[] numbers = (float[]) arguments[4];
    for (int i = 0, at = 0; i < keys.length; i++, at += COUNTS + push.width()) {
      push.add(keys[i], slots[i], numbers[at], numbers[at + 1], numbers, at + COUNTS);
    }
    KeySet indices = indicesOf(keys);
    return Edit.of(
        (key, cell) -> {
          byte[] old = cell.value();
          byte[] row = old == null ? new byte[RowView.bytes(push.width())] : old.clone();
          if (old == null) {
            rule.create(RowView.of(row), (Long) key);
          }
          rule.push(RowView.of(row), push, indices.add((Long) key));
          cell.update(row);
        });
  }

  @Override
  public void scan(Consumer<RowView> visitor) {
    forEachBatch(
        keys -> {
          for (byte[] entry : connection.get(cache, keys).values()) {
            byte[] row = Cell.valueOf(entry);
            if (row != null) {
              visitor.accept(RowView.of(row));
            }
          }
        });
  }

  @Override
  public void read(long[] keys, RowBlock block) {
    Map<Object, byte[]> entries = fetch(Arrays.stream(keys));
    for (long key : keys) {
      byte[] row = Cell.valueOf(entries.get(key));
      if (row != null) {
        block.add(RowView.of(row));
      }
    }
  }

  @Override
  public void write(RowBlock block) {
    long[] keys = block.keys();
    byte[] rows = Arrays.copyOf(block.array(), block.byteCount());
    connection.applyAll(cache, setOf(Arrays.stream(keys)), CellOperation.WRITE_ROWS, keys, rows);
  }

  static Edit onWrite(Object[] arguments) {
    long[] keys = (long[]) arguments[0];
    byte[] rows = (byte[]) arguments[1];
    int length = rows.length / keys.length;
    Map<Object, byte[]> byKey = new HashMap<>();
    for (int i = 0; i < keys.length; i++) {
      byKey.put(keys[i], Arrays.copyOfRange(rows, i * length, (i + 1) * length));
    }
    return Edit.of((key, cell) -> cell.update(byKey.get(key)));
  }

  @Override
  public void settle(long[] keys, float[] amounts) {
    connection.applyAll(
        cache, setOf(Arrays.stream(keys)), CellOperation.SETTLE_ROWS, keys, amounts);
  }

  static Edit onSettle(Object[] arguments) {
    KeySet indices = indicesOf((long[]) arguments[0]);
    float[] amounts = (float[]) arguments[1];
    return onExisting(
        (key, row) -> {
          row.settle(amounts[indices.add(key)]);
          return true;
        });
  }

  @Override
  public long shrink(RowRule rule, long id) {
    LongAdder dropped = new LongAdder();
    forEachBatch(
        keys -> {
          // Counted on copies, since the answer to a request that was sent twice tells nothing.
          for (byte[] entry : connection.get(cache, keys).values()) {
            Cell cell = new Cell(entry);
            byte[] row = cell.value();
            dropped.add(
                row == null || cell.lastShrink() == id || rule.age(RowView.of(row)) ? 0 : 1);
          }
          connection.applyAll(cache, keys, CellOperation.AGE_ROWS, Specs.encode(rule.spec()), id);
        });
    return dropped.sum();
  }

  static Edit onAge(Object[] arguments) {
    RowRule rule = ruleOf(arguments[0]);
    return onExisting((key, row) -> rule.age(row)).onceIn((Long) arguments[1]);
  }

  @Override
  public void remove(long[] keys) {
    for (int from = 0; from < keys.length; from += KEYS_PER_REQUEST) {
      LongStream some = Arrays.stream(keys, from, Math.min(from + KEYS_PER_REQUEST, keys.length));
      connection.applyAll(cache, setOf(some), CellOperation.REMOVE);
    }
  }

  @Override
  public void clear() {
    applyToAll(CellOperation.REMOVE);
  }

  @Override
  public void confirm() {
    applyToAll(CellOperation.CONFIRM);
  }

  @Override
  public void revert() {
    applyToAll(CellOperation.REVERT);
  }

  @Override
  public long bytes() {
    LongAdder bytes = new LongAdder();
    forEachBatch(
        keys ->
            connection
                .get(cache, keys)
                .values()
                .forEach(entry -> bytes.add(Long.BYTES + entry.length)));
    return bytes.sum();
  }

  /** Changes a copy of the row if there is one, and keeps it if {@code change} says so. */
  private static Edit onExisting(BiPredicate<Long, RowView> change) {
    return Edit.of(
        (key, cell) -> {
          byte[] old = cell.value();
          if (old != null) {
            byte[] row = old.clone();
            cell.update(change.test((Long) key, RowView.of(row)) ? row : null);
          }
        });
  }

  private void applyToAll(CellOperation operation) {
    forEachBatch(keys -> connection.applyAll(cache, keys, operation));
  }

  /** Only the scan of one partition is sure to be whole while servers come and go. */
  private void forEachBatch(Consumer<List<Object>> work) {
    for (int partition = 0; partition < Caches.PARTITIONS; partition++) {
      List<Object> keys = connection.keys(cache, partition);
      for (int from = 0; from < keys.size(); from += KEYS_PER_REQUEST) {
        work.accept(keys.subList(from, Math.min(from + KEYS_PER_REQUEST, keys.size())));
      }
    }
  }

  private Map<Object, byte[]> fetch(LongStream keys) {
    return connection.get(cache, setOf(keys));
  }

  private static Set<Long> setOf(LongStream keys) {
    return keys.boxed().collect(toSet());
  }

  private static KeySet indicesOf(long[] distinct) {
    KeySet indices = new KeySet();
    Arrays.stream(distinct).forEach(indices::add);
    return indices;
  }

  private static RowRule ruleOf(Object spec) {
    return new RowRule((TableSpec.Sparse) Specs.decode((byte[]) spec, "a request"));
  }
}
