package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A handler that takes one worker's messages of one type, in order, on a thread of its own.
 *
 * <pre>{@code
 * try (Subscription shards = store.subscribe(1, "shard", message -> keep(message.body()))) {
 *   train();
 * }
 * }</pre>
 */
public final class Subscription implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Subscription.class.getName());

  /** The thread is never interrupted, as that could lose a message that it has just taken. */
  private static final Duration POLL = Duration.ofMillis(100);

  private final String name;
  private final Supplier<Optional<Message>> next;
  private final Consumer<Message> handler;
  private final Consumer<Subscription> onClose;
  private final Thread thread;
  private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();
  private volatile boolean closed;

  Subscription(
      TableStore store,
      int worker,
      String type,
      Consumer<Message> handler,
      Consumer<Subscription> onClose) {
    this.name = "the handler of worker %d for messages of the type %s".formatted(worker, type);
    this.next = () -> store.receive(worker, type, POLL);
    this.handler = handler;
    this.onClose = onClose;
    this.thread = new Thread(this::deliver, "ingot-messages-" + worker);
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /**
   * Waits for the message that is being handled, and takes no more. Later ones stay in the store.
   *
   * @throws IngotException if the handler has thrown, or a message could not be fetched
   */
  @Override
  @SuppressWarnings("ReferenceEquality") // A handler may close its own subscription.
  public void close() {
    closed = true;
    if (Thread.currentThread() == thread) {
      return;
    }
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngotException("the wait for " + name + " was interrupted", e);
    }
    onClose.accept(this);
    Throwable failure = firstFailure.getAndSet(null);
    if (failure != null) {
      throw new IngotException(name + " failed: " + failure.getMessage(), failure);
    }
  }

  private void deliver() {
    while (!closed) {
      try {
        next.get().ifPresent(handler);
      } catch (RuntimeException | Error failure) {
        firstFailure.compareAndSet(null, failure);
        LOG.log(System.Logger.Level.WARNING, name + " failed", failure);
        // A store that is out of reach fails at once, and so does a wait with the interrupt set.
        Thread.interrupted();
        LockSupport.parkNanos(POLL.toNanos());
      }
    }
  }
}
