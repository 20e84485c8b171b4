package dev.ingot.runtime.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.IngotException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class MemoryClaimsTest {
  private final AtomicLong free = new AtomicLong(1000);
  private final MemoryClaims claims =
      new MemoryClaims(() -> new FreeMemory(free.get(), "the container"));

  @Test
  void refusesBeforeTheCallBegins() {
    assertThatThrownBy(() -> claims.run(1001, "a call", () -> free.set(0)))
        .isInstanceOf(IngotException.class)
        .hasMessage("a call needs 1,001 bytes more memory, but the container has 1,000 bytes free");
    assertThat(free).hasValue(1000);
  }

  @Test
  void doesNotPromiseTheSameMemoryTwice() {
    FutureTask<?> second = new FutureTask<>(() -> claims.run(600, "the second", () -> {}), null);
    claims.run(
        600,
        "the first",
        () -> {
          startAndLetWait(second);
          free.addAndGet(-600);
        });
    assertThatThrownBy(second::get).hasMessageContaining("the second needs 600 bytes");
  }

  /** What the first call has written so far counts twice, as used and as claimed. */
  @Test
  void servesACallThatFitsOnceTheOtherHasEnded() throws Exception {
    FutureTask<?> second =
        new FutureTask<>(() -> claims.run(400, "the second", () -> free.set(0)), null);
    claims.run(
        400,
        "the first",
        () -> {
          free.addAndGet(-400);
          startAndLetWait(second);
        });
    second.get();
    assertThat(free).hasValue(0);
  }

  @Test
  void dropsTheClaimOfACallThatFails() {
    assertThatThrownBy(() -> claims.run(1000, "the first", () -> Long.parseLong("none")))
        .isInstanceOf(NumberFormatException.class);
    claims.run(1000, "the second", () -> free.set(0));
    assertThat(free).hasValue(0);
  }

  private static void startAndLetWait(FutureTask<?> call) {
    Thread thread = new Thread(call);
    thread.start();
    while (thread.getState() != Thread.State.WAITING && !call.isDone()) {
      Thread.onSpinWait();
    }
    assertThat(call).isNotDone();
  }
}
