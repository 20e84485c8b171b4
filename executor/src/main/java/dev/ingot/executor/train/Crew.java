package dev.ingot.executor.train;

import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.runtime.table.Message;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * The processes that train one model, as one of them sees them. They meet after each epoch, and
 * worker 0 does what must be done once. A crew of one sends no message.
 */
final class Crew {
  private static final char FAILED = '!';

  private final TableStore store;
  private final int size;
  private final int self;
  private final Duration patience;

  /** Starts the type of each message, so that none is taken for that of a run that was killed. */
  private String run;

  Crew(TableStore store, TrainSettings settings, int self) {
    this.store = store;
    this.size = settings.workers().value();
    this.self = self;
    this.patience = settings.patience();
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

  /** Waits until all have started. */
  void assemble() {
    if (size > 1) {
      Optional<Message> stale;
      do {
        stale = store.receive(self, run, Duration.ZERO);
      } while (stale.isPresent());
      store.barrier(run, size, patience);
      run = agree(() -> run + " " + UUID.randomUUID());
    }
  }

  /** Returns in each process what {@code decision} gives in the leader. */
  String agree(Supplier<String> decision) {
    if (!leads()) {
      return receive();
    }
    String decided = decision.get();
    IntStream.range(1, size).forEach(worker -> send(worker, decided));
    return decided;
  }

  /**
   * Returns the sum of all tallies, after the leader has passed it to {@code once} while all wait.
   */
  Tally meet(Tally own, Consumer<Tally> once) {
    if (!leads()) {
      send(0, own.toString());
    }
    return Tally.parse(
        agree(
            () -> {
              Tally total = own;
              for (int others = size - 1; others > 0; others--) {
                total = total.plus(Tally.parse(receive()));
              }
              once.accept(total);
              return total.toString();
            }));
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
    Message message =
        store
            .receive(self, run, patience)
            .orElseThrow(
                () ->
                    new IngotException(
                        "worker %d has waited %d s for another, which may have ended; worker_timeout sets how long"
                            .formatted(self, patience.toSeconds())));
    if (message.text().indexOf(FAILED) == 0) {
      throw new IngotException(
          "worker " + message.sender() + " has failed: " + message.text().substring(1));
    }
    return message.text();
  }
}
