package dev.ingot.executor.train;

import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.table.Message;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The processes that train one model, as one of them sees them. They meet after each epoch, and
 * worker 0 does what must be done once. A group of one sends no message.
 */
final class WorkerGroup {
  private static final char FAILED = '!';
  private static final Duration JOIN_INTERVAL = Duration.ofMillis(100);

  private final TableStore store;
  private final int size;
  private final int self;
  private final Duration workerTimeout;

  /** Starts the type of each message, so that none is taken for that of a run that was killed. */
  private String run;

  WorkerGroup(TableStore store, TrainSettings settings, int self) {
    this.store = store;
    this.size = settings.workers().value();
    this.self = self;
    this.workerTimeout = settings.workerTimeout();
    this.run = settings.modelPrefix().value();
  }

  boolean leads() {
    return self == 0;
  }

  /** Returns the items that this process is to do. */
  <T> List<T> share(List<T> items) {
    return IntStream.range(0, items.size())
        .filter(i -> i % size == self)
        .mapToObj(items::get)
        .toList();
  }

  /**
   * Waits until all have started. A barrier would not do, since it counts for a while a process
   * that was killed as it waited, and its successor would then wait for ever.
   */
  void assemble() {
    if (size > 1) {
      run = leads() ? admit() : requestToJoin();
    }
  }

  /** Offers the leader a return address again and again, until the run's name comes to it. */
  private String requestToJoin() {
    String address = run + " " + UUID.randomUUID();
    long start = System.nanoTime();
    do {
      forgetJoinRequests(self);
      store.send(0, Message.of(self, joinType(self), address));
      Optional<Message> answer = store.receive(self, address, JOIN_INTERVAL);
      if (answer.isPresent()) {
        return answer.get().text();
      }
    } while (System.nanoTime() - start < workerTimeout.toNanos());
    throw timedOut();
  }

  private String admit() {
    // While the last is awaited, one who has asked to join may be restarted. So all must ask again.
    awaitJoinRequests();
    String name = run + " " + UUID.randomUUID();
    awaitJoinRequests()
        .forEach(request -> store.send(request.sender(), Message.of(self, request.text(), name)));
    return name;
  }

  private List<Message> awaitJoinRequests() {
    IntStream.range(1, size).forEach(this::forgetJoinRequests);
    return IntStream.range(1, size).mapToObj(worker -> next(joinType(worker))).toList();
  }

  private void forgetJoinRequests(int worker) {
    Optional<Message> stale;
    do {
      stale = store.receive(0, joinType(worker), Duration.ZERO);
    } while (stale.isPresent());
  }

  /** Returns the type of a worker's requests to join. */
  private String joinType(int worker) {
    return run + " " + worker + "/" + size;
  }

  /** Tells all others what the leader has decided. */
  void announce(String decision) {
    IntStream.range(1, size).forEach(worker -> send(worker, decision));
  }

  /** Waits for what the leader {@linkplain #announce announces}. */
  String awaitDecision() {
    return receive();
  }

  /**
   * Returns the sum of all tallies, after the leader has passed it to {@code once} while all wait.
   */
  Tally meet(Tally own, Consumer<Tally> once) {
    if (!leads()) {
      send(0, own.toString());
      return Tally.parse(awaitDecision());
    }
    Tally total = own;
    for (int others = size - 1; others > 0; others--) {
      total = total.plus(Tally.parse(receive()));
    }
    once.accept(total);
    announce(total.toString());
    return total;
  }

  /**
   * Tells those who would wait for this process that it has failed, if the servers still answer.
   */
  void abandon(RuntimeException failure) {
    try {
      (leads() ? IntStream.range(1, size) : IntStream.of(0))
          .forEach(worker -> send(worker, FAILED + String.valueOf(failure.getMessage())));
    } catch (IngotException unreachable) {
      failure.addSuppressed(unreachable);
    }
  }

  private void send(int worker, String text) {
    store.send(worker, Message.of(self, run, text));
  }

  private String receive() {
    Message message = next(run);
    if (message.text().indexOf(FAILED) == 0) {
      throw new IngotException(
          "worker " + message.sender() + " has failed: " + message.text().substring(1));
    }
    return message.text();
  }

  private Message next(String type) {
    return store.receive(self, type, workerTimeout).orElseThrow(this::timedOut);
  }

  private IngotException timedOut() {
    return new IngotException(
        "worker %d has waited %d s for another, which may have ended; worker_timeout sets how long"
            .formatted(self, workerTimeout.toSeconds()));
  }
}
