package dev.ingot.ignite.storage;

import dev.ingot.tensor.IngotException;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.stream.Stream;
import javax.cache.processor.MutableEntry;
import org.apache.ignite.cache.CacheEntryProcessor;
import org.jspecify.annotations.Nullable;

/**
 * The entry processor, which applies a {@link CellOperation} to a cell unless that request has
 * already been applied to it, in which case it answers true. Ignite sends a processor with each key
 * but its arguments once, so the request is in those.
 */
public final class ExactlyOnce implements CacheEntryProcessor<Object, byte[], Object> {
  private static final long serialVersionUID = 1L;
  private static final int HEADER = 2;

  private record PreparedEdit(long sequence, long stamp, CellOperation.Edit edit) {}

  /** A thread takes all its keys of a request in a row, and prepares the request once for them. */
  private static final ThreadLocal<SoftReference<PreparedEdit>> LAST =
      ThreadLocal.withInitial(() -> new SoftReference<>(null));

  /**
   * Returns the arguments of the processor for a request with an id from a {@link RequestSequence}.
   */
  static Object[] request(long[] id, CellOperation operation, Object... arguments) {
    return Stream.concat(Stream.of(id, operation.name()), Arrays.stream(arguments)).toArray();
  }

  /** Tells whether repeating a request could fill any memory. */
  public static boolean addsData(Object[] request) {
    return operationOf(request).addsData();
  }

  private static CellOperation operationOf(Object[] request) {
    return CellOperation.valueOf((String) request[1]);
  }

  @Override
  public @Nullable Object process(MutableEntry<Object, byte[]> entry, Object... request) {
    PreparedEdit prepared = prepare(request);
    long now = System.currentTimeMillis();
    if (prepared.stamp() < now) {
      // The cell may have forgotten the request, and would apply it twice.
      throw new IngotException(
          "the request has expired: the worker's clock is more than an hour behind the server's");
    }
    Cell cell = new Cell(entry.getValue());
    if (cell.hasApplied(prepared.sequence(), prepared.stamp())) {
      // The first attempt may not have reached the backup, and this one is about to be
      // acknowledged.
      entry.setValue(cell.toEntry());
      return true;
    }
    Object answer = prepared.edit().apply(entry.getKey(), cell);
    if (cell.isWritten() && cell.isEmpty()) {
      entry.remove();
    } else if (cell.isWritten()) {
      cell.note(prepared.sequence(), prepared.stamp(), now);
      entry.setValue(cell.toEntry());
    }
    return answer;
  }

  private static PreparedEdit prepare(Object[] request) {
    long[] id = (long[]) request[0];
    PreparedEdit last = LAST.get().get();
    if (last == null || last.sequence() != id[0] || last.stamp() != id[1]) {
      Object[] arguments = Arrays.copyOfRange(request, HEADER, request.length);
      last = new PreparedEdit(id[0], id[1], operationOf(request).prepare(arguments));
      LAST.set(new SoftReference<>(last));
    }
    return last;
  }
}
