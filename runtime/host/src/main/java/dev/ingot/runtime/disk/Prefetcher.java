package dev.ingot.runtime.disk;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Fills the buffers of one stream ahead of their use, on threads of its own.
 *
 * <p>A call has a fixed list of fills, of which number {@code i} goes into buffer {@code i %
 * count}. A buffer that the call is done with gets its next fill at once, and after its last one
 * the first of the next call. So the pool is never exhausted, and nothing is fetched on a guess but
 * that the next call is like this one. Fills are told apart by identity. Nothing is allocated in a
 * call.
 */
public final class Prefetcher implements AutoCloseable {
  /**
   * While one reader checks what it has read, or waits for a core, the other keeps the disk busy.
   */
  private static final int READERS = 2;

  private final int count;
  private final List<Buffer> buffers = new ArrayList<>();
  private Runnable[] fills = {};
  private int readers;
  private boolean closed;

  private static final class Buffer {
    @Nullable Runnable wanted;
    @Nullable Runnable held;

    /** When it is needed: the fill's number, counted on into the next call. */
    long due;

    boolean beingFilled;
    @Nullable Throwable failure;

    void want(@Nullable Runnable fill, long number) {
      wanted = fill;
      due = number;
      failure = null;
    }

    @SuppressWarnings("ReferenceEquality")
    boolean isReady() {
      return held == wanted;
    }
  }

  /** Serves {@code count} buffers. The readers start when there is something to read. */
  public Prefetcher(int count) {
    this.count = count;
  }

  /** Starts a call. What the buffers hold or are getting for it already is kept. */
  public synchronized void begin(Runnable[] fillsOfCall) {
    fills = fillsOfCall;
    while (buffers.size() < Math.min(count, fills.length)) {
      buffers.add(new Buffer());
    }
    for (; readers < Math.min(READERS, buffers.size()); readers++) {
      String name = Thread.currentThread().getName() + "-reader-" + readers;
      Thread reader = new Thread(this::read, name);
      reader.setDaemon(true);
      reader.start();
    }
    for (int i = 0; i < buffers.size(); i++) {
      buffers.get(i).want(i < fills.length ? fills[i] : null, i);
    }
    notifyAll();
  }

  /**
   * Gives up the buffer of the fill before {@code number}, and waits for this one or its failure.
   */
  public synchronized void advanceTo(int number) {
    if (number > 0) {
      release(number - 1);
    }
    Buffer buffer = buffers.get(number % count);
    while (!buffer.isReady()) {
      if (buffer.failure instanceof RuntimeException failure) {
        throw failure;
      }
      if (buffer.failure instanceof Error failure) {
        throw failure;
      }
      pause();
    }
  }

  /** Ends a call that has used all its fills. */
  public synchronized void end() {
    if (fills.length > 0) {
      release(fills.length - 1);
    }
  }

  /** Forgets what the buffers hold, and waits until no fill runs, so that they can be freed. */
  public synchronized void halt() {
    buffers.forEach(buffer -> buffer.want(null, 0));
    while (buffers.stream().anyMatch(buffer -> buffer.beingFilled)) {
      pause();
    }
    buffers.clear();
  }

  @Override
  public synchronized void close() {
    halt();
    closed = true;
    notifyAll();
  }

  private void release(int number) {
    boolean wraps = (long) number + count >= fills.length;
    int next = wraps ? number % count : number + count;
    buffers.get(number % count).want(fills[next], wraps ? (long) fills.length + next : next);
    notifyAll();
  }

  private void read() {
    while (true) {
      Buffer buffer;
      Runnable fill;
      synchronized (this) {
        while ((buffer = mostUrgent()) == null || (fill = buffer.wanted) == null) {
          if (closed) {
            return;
          }
          pause();
        }
        buffer.held = null;
        buffer.beingFilled = true;
      }
      try {
        fill.run();
        finish(buffer, fill, null);
      } catch (RuntimeException | Error failure) {
        finish(buffer, fill, failure);
      }
    }
  }

  private @Nullable Buffer mostUrgent() {
    Buffer best = null;
    for (int i = 0; i < buffers.size(); i++) {
      Buffer buffer = buffers.get(i);
      boolean waits =
          buffer.wanted != null
              && !buffer.isReady()
              && !buffer.beingFilled
              && buffer.failure == null;
      if (waits && (best == null || buffer.due < best.due)) {
        best = buffer;
      }
    }
    return best;
  }

  @SuppressWarnings("ReferenceEquality")
  private synchronized void finish(Buffer buffer, Runnable fill, @Nullable Throwable failure) {
    buffer.beingFilled = false;
    buffer.held = failure == null ? fill : null;
    buffer.failure = buffer.wanted == fill ? failure : null;
    notifyAll();
  }

  @SuppressWarnings("WaitNotInLoop") // Each caller has the loop.
  private void pause() {
    try {
      wait();
    } catch (InterruptedException ignored) {
      // Only the model's own threads wait here, and a pending interrupt would close their files.
    }
  }
}
