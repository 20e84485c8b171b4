package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.RowBlock;
import dev.ingot.runtime.table.row.RowMap;
import dev.ingot.runtime.table.row.RowView;
import dev.ingot.runtime.table.row.Slab;
import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;

/**
 * A sparse table in native memory. Pulls and pushes take a read lock, and only moving or freeing
 * memory takes the write lock. A push also locks each row in turn, so no update is lost. A pull
 * does not, and may see a row in the middle of an update, as Hogwild allows.
 *
 * <p>A confirm marks every row. The first change of a marked row moves its mark to a copy in the
 * undo log, so a table that is never confirmed pays nothing for reverts.
 */
final class EmbeddedRows implements SparseRows, AutoCloseable {
  /** How many keys are looked up at once. Their rows fit the L1 cache. */
  private static final int GROUP = 256;

  private static final int STRIPES = 1024;

  /** What one thread needs to go through a batch. */
  private static final class BatchCursor {
    final int[] numbers = new int[GROUP];
    final long[] loaded = new long[GROUP];
    final RowView view;

    BatchCursor(int width) {
      view = new RowView(width);
    }
  }

  private final String name;
  private final int width;
  private final RowMap map;
  private final ReadWriteLock memory = new ReentrantReadWriteLock();
  private final Object adding = new Object();
  private final Object[] stripes = new Object[STRIPES];
  private final Slab undo;
  private int undone;
  private boolean closed;

  @SuppressWarnings("ThreadLocalUsage") // A cursor suits one width, and goes with its table.
  private final ThreadLocal<BatchCursor> cursors;

  EmbeddedRows(String name, int width) {
    this.name = name;
    this.width = width;
    this.map = new RowMap(width);
    this.undo = new Slab(RowView.bytes(width));
    this.cursors = ThreadLocal.withInitial(() -> new BatchCursor(width));
    Arrays.setAll(stripes, i -> new Object());
  }

  @Override
  public void pull(RowRule rule, long[] keys, int count, boolean cvm, float[] values) {
    BatchCursor cursor = cursors.get();
    Lock lock = take(memory.readLock());
    try {
      for (int from = 0, group; from < count; from += group) {
        group = Math.min(GROUP, count - from);
        map.find(keys, from, group, cursor.numbers, cursor.loaded);
        copyOut(rule, cursor.numbers, group, cvm, values, from);
      }
    } finally {
      lock.unlock();
    }
  }

  private void copyOut(
      RowRule rule, int[] numbers, int count, boolean cvm, float[] values, int from) {
    RowView view = cursors.get().view;
    for (int i = 0; i < count; i++) {
      rule.pull(
          numbers[i] == RowMap.ABSENT ? null : map.row(numbers[i], view), cvm, values, from + i);
    }
  }

  @Override
  public void push(RowRule rule, Push push) {
    for (int done = pushFrom(0, rule, push); done < push.size(); ) {
      int left = push.size() - done;
      locked(memory.writeLock(), () -> map.reserve(left));
      done = pushFrom(done, rule, push);
    }
  }

  /** Pushes keys until one needs more memory, and returns the index of that one. */
  private int pushFrom(int start, RowRule rule, Push push) {
    BatchCursor cursor = cursors.get();
    long[] keys = push.keys();
    Lock lock = take(memory.readLock());
    try {
      for (int from = start, group; from < push.size(); from += group) {
        group = Math.min(GROUP, push.size() - from);
        map.find(keys, from, group, cursor.numbers, cursor.loaded);
        for (int i = from; i < from + group; i++) {
          if (rule.isPadding(keys[i])) {
            continue;
          }
          int found = cursor.numbers[i - from];
          int number = found != RowMap.ABSENT ? found : create(rule, keys[i], cursor.view);
          if (number == RowMap.ABSENT) {
            return i;
          }
          synchronized (stripes[number % STRIPES]) {
            rule.push(loggedForUndo(map.row(number, cursor.view)), push, i);
          }
        }
      }
      return push.size();
    } finally {
      lock.unlock();
    }
  }

  private int create(RowRule rule, long key, RowView view) {
    synchronized (adding) {
      int number = map.find(key);
      if (number != RowMap.ABSENT || !map.hasRoom()) {
        return number;
      }
      rule.create(map.blank(view), key);
      return map.add();
    }
  }

  @Override
  public void scan(Consumer<RowView> visitor) {
    locked(memory.readLock(), () -> forEach(visitor));
  }

  @Override
  public void read(long[] keys, RowBlock block) {
    visit(keys, (row, index) -> block.add(row));
  }

  @Override
  public void settle(long[] keys, float[] amounts) {
    visit(keys, (row, index) -> loggedForUndo(row).settle(amounts[index]));
  }

  @Override
  public void write(RowBlock block) {
    RowView view = new RowView(width);
    locked(memory.writeLock(), () -> block.forEach(row -> put(row, view).mark(false)));
  }

  /** The undo log gets its memory first, so that a lack of it leaves every row as it was. */
  @Override
  public long shrink(RowRule rule, long id) {
    Lock lock = take(memory.writeLock());
    try {
      long[] confirmed = {0};
      forEach(row -> confirmed[0] += row.isMarked() ? 1 : 0);
      undo.reserve(undone + confirmed[0]);
      return retain(row -> rule.age(loggedForUndo(row)));
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void remove(long[] keys) {
    removeIf(key -> Arrays.binarySearch(keys, key) >= 0);
  }

  @Override
  public void clear() {
    removeIf(key -> true);
  }

  @Override
  public void confirm() {
    locked(
        memory.writeLock(),
        () -> {
          forEach(row -> row.mark(true));
          dropUndoLog();
        });
  }

  @Override
  public void revert() {
    locked(
        memory.writeLock(),
        () -> {
          map.retain(RowView::isMarked);
          RowView source = new RowView(width);
          RowView target = new RowView(width);
          for (int i = 0; i < undone; i++) {
            put(source.at(undo.page(i), undo.offset(i)), target);
          }
          dropUndoLog();
        });
  }

  @Override
  public long bytes() {
    Lock lock = take(memory.writeLock());
    try {
      return map.bytes() + undo.bytes();
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() {
    memory.writeLock().lock();
    try {
      closed = true;
      map.close();
      dropUndoLog();
    } finally {
      memory.writeLock().unlock();
    }
  }

  /** Visits the row of each key that has one, under the row's lock. */
  private void visit(long[] keys, ObjIntConsumer<RowView> visitor) {
    BatchCursor cursor = cursors.get();
    Lock lock = take(memory.readLock());
    try {
      for (int from = 0, group; from < keys.length; from += group) {
        group = Math.min(GROUP, keys.length - from);
        map.find(keys, from, group, cursor.numbers, cursor.loaded);
        for (int i = 0; i < group; i++) {
          int number = cursor.numbers[i];
          if (number != RowMap.ABSENT) {
            synchronized (stripes[number % STRIPES]) {
              visitor.accept(map.row(number, cursor.view), from + i);
            }
          }
        }
      }
    } finally {
      lock.unlock();
    }
  }

  private void forEach(Consumer<RowView> visitor) {
    int size;
    synchronized (adding) {
      size = map.size();
    }
    RowView view = new RowView(width);
    for (int number = 0; number < size; number++) {
      visitor.accept(map.row(number, view));
    }
  }

  /** Copies a row in, and moves {@code view} to it. */
  private RowView put(RowView row, RowView view) {
    int number = map.find(row.key());
    if (number == RowMap.ABSENT) {
      map.reserve(1);
      map.blank(view).copyFrom(row);
      map.add();
    } else {
      loggedForUndo(map.row(number, view)).copyFrom(row);
    }
    return view;
  }

  private void removeIf(LongPredicate goes) {
    retain(
        row -> {
          if (!goes.test(row.key())) {
            return true;
          }
          loggedForUndo(row);
          return false;
        });
  }

  private long retain(Predicate<RowView> test) {
    Lock lock = take(memory.writeLock());
    try {
      long before = map.size();
      map.retain(test);
      return before - map.size();
    } finally {
      lock.unlock();
    }
  }

  /** Returns a row that is about to change, after keeping its confirmed state. */
  private RowView loggedForUndo(RowView row) {
    if (row.isMarked()) {
      synchronized (undo) {
        undo.reserve(undone + 1L);
        new RowView(width).at(undo.page(undone), undo.offset(undone)).copyFrom(row);
        undone++;
      }
      row.mark(false);
    }
    return row;
  }

  private void dropUndoLog() {
    undo.close();
    undone = 0;
  }

  private void locked(Lock lock, Runnable work) {
    take(lock);
    try {
      work.run();
    } finally {
      lock.unlock();
    }
  }

  @SuppressWarnings("LockNotBeforeTry") // The caller's try follows.
  private Lock take(Lock lock) {
    lock.lock();
    if (closed) {
      lock.unlock();
      throw new IngotException("table " + name + ": its store is closed");
    }
    return lock;
  }
}
