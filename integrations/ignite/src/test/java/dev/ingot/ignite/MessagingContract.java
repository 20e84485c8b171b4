package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.table.Message;
import dev.ingot.runtime.table.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the messages and barriers of every storage must do. */
abstract class MessagingContract extends StoreFixture {
  private static final Duration LONG = Duration.ofSeconds(60);

  @Test
  void handsMessagesToAHandlerUntilItIsClosed() throws InterruptedException {
    BlockingQueue<String> handled = new LinkedBlockingQueue<>();
    Stream.of("1", "oops", "3").forEach(text -> store.send(1, Message.of(0, name, text)));

    Subscription subscription =
        store.subscribe(1, name, message -> handled.add("#" + Integer.parseInt(message.text())));

    assertThat(List.of(handled.take(), handled.take())).containsExactly("#1", "#3");
    assertThatThrownBy(subscription::close).hasMessageContaining("oops");
    store.send(1, Message.of(0, name, "late"));
    assertThat(store.receive(1, name, LONG).orElseThrow().text()).isEqualTo("late");
  }

  @Test
  void deliversMessagesByWorkerAndTypeInOrder() {
    store.send(1, Message.of(0, name, "first"));
    store.send(1, Message.of(2, name, "second"));
    store.send(1, Message.of(0, name + 2, "other type"));
    assertThat(store.receive(0, name, Duration.ZERO)).isEmpty();
    assertThat(store.receive(1, name, LONG).orElseThrow().text()).isEqualTo("first");
    assertThat(store.receive(1, name, LONG).orElseThrow().sender()).isEqualTo(2);
    assertThat(store.receive(1, name, Duration.ofMillis(5))).isEmpty();
    assertThat(store.receive(1, name + 2, LONG).orElseThrow().text()).isEqualTo("other type");
  }

  @Test
  void holdsWorkersAtABarrierRoundAfterRound() {
    assertThatThrownBy(() -> store.barrier(name, 3, Duration.ofMillis(10)))
        .hasMessageEndingWith("not all of 3 workers came within 0.01 s");
    AtomicInteger arrivals = new AtomicInteger();
    inParallel(
        3,
        worker -> {
          for (int round = 1; round <= 3; round++) {
            arrivals.incrementAndGet();
            store.barrier(name, 3, LONG);
            assertThat(arrivals.get()).isGreaterThanOrEqualTo(3 * round);
          }
        });
  }
}
