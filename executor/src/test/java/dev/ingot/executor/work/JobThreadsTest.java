package dev.ingot.executor.work;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.executor.Progress;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Phaser;
import org.junit.jupiter.api.Test;

class JobThreadsTest {
  @Test
  void givesResultsInOrderFromAllWorkersAtOnce() {
    Phaser together = new Phaser(3);
    List<Integer> squares =
        JobThreads.map(
            3,
            List.of(1, 2, 3, 4, 5, 6),
            (item, cancellation) -> {
              together.arriveAndAwaitAdvance();
              return item * item;
            });
    assertThat(squares).containsExactly(1, 4, 9, 16, 25, 36);
  }

  @Test
  void theFirstFailureCancelsTheOthers() {
    assertThatThrownBy(() -> JobThreads.map(2, List.of(false, true), JobThreadsTest::failOrWait))
        .isInstanceOf(IngotException.class)
        .hasMessage("first");
  }

  @Test
  void anInterruptCancelsAndStaysSet() {
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> JobThreads.map(1, List.of(false), JobThreadsTest::failOrWait))
        .isInstanceOf(CancellationException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void progressHasARateAndTheTimeLeft() {
    assertThat(new Progress("scoring", 50_000, 0.25, Duration.ofSeconds(25)))
        .hasToString("scoring: 25%, 50,000 examples, 2,000/s, 0:01:15 left");
  }

  private static boolean failOrWait(boolean fails, JobThreads.Cancellation cancellation) {
    while (!fails) {
      cancellation.check();
      Thread.yield();
    }
    throw new IngotException("first");
  }
}
