package dev.ingot.runtime.thread;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.offheap.NativeMemory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class JavaThreadTeamTest {
  private static final int THREADS = 6;

  /** The function is a barrier, which returns only if every thread calls it once in each round. */
  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void bringsAllThreadsAwakeOrAsleepAndEndsThem() throws InterruptedException {
    Thread.currentThread().setName("leader");
    long wait = NativeFunction.ofC("pthread_barrier_wait").address();
    try (NativeMemory barrier = new NativeMemory(64);
        ThreadTeam team = new JavaThreadTeam(THREADS)) {
      NativeFunction.ofC("pthread_barrier_init").call(barrier.span().address(), 0, THREADS);
      for (int round = 0; round < 60; round++) {
        team.run(wait, barrier.span().address());
        Thread.sleep(round % 10 == 0 ? 5 : 0);
      }
      assertThat(followers()).isEqualTo(THREADS - 1);
    }
    assertThat(followers()).isZero();
  }

  private static long followers() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("leader-"))
        .count();
  }
}
