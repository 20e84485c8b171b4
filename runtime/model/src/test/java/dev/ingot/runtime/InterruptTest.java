package dev.ingot.runtime;

import static dev.ingot.runtime.BacklogTest.await;
import static dev.ingot.runtime.BacklogTest.gated;
import static dev.ingot.runtime.BacklogTest.inputs;
import static dev.ingot.runtime.BacklogTest.outputs;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.tensor.Tensor;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class InterruptTest {
  private enum Outcome {
    RETURNED,
    LEFT_WITH_ITS_INTERRUPT,
    LEFT_WITHOUT_ITS_INTERRUPT
  }

  private static final class Caller {
    final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    final Thread thread;

    Caller(Runnable call) {
      thread = new Thread(() -> outcome.complete(make(call)));
      thread.start();
    }

    private static Outcome make(Runnable call) {
      try {
        call.run();
        return Outcome.RETURNED;
      } catch (CancellationException left) {
        return Thread.interrupted()
            ? Outcome.LEFT_WITH_ITS_INTERRUPT
            : Outcome.LEFT_WITHOUT_ITS_INTERRUPT;
      }
    }

    Caller waiting() {
      await(() -> thread.getState() == Thread.State.WAITING);
      return this;
    }

    void assertEnds(Outcome expected) {
      assertThat(outcome).succeedsWithin(Duration.ofSeconds(30)).isEqualTo(expected);
    }
  }

  private final CompletableFuture<Void> gate = new CompletableFuture<>();
  private final AtomicInteger plans = new AtomicInteger();

  @Test
  void aCallerLeavesTheLineAndThoseBehindItGetTheirTurn() {
    try (Model model = gated(gate, plans)) {
      Caller first = new Caller(() -> model.run(inputs(0)));
      Caller last;
      try {
        await(() -> plans.get() == 1);
        Caller second = new Caller(() -> model.run(inputs(1))).waiting();
        last = new Caller(() -> model.run(inputs(2))).waiting();
        second.thread.interrupt();
        second.assertEnds(Outcome.LEFT_WITH_ITS_INTERRUPT);
      } finally {
        gate.complete(null);
      }
      first.assertEnds(Outcome.RETURNED);
      last.assertEnds(Outcome.RETURNED);
    }
  }

  @Test
  void aCallerLeavesItsRunningCallWhosePlanIsKeptAndWhoseOutputStaysUnwritten() {
    Tensor y = Tensor.zeros(F32, 1, 3);
    try (Model model = gated(gate, plans)) {
      try {
        Caller caller = new Caller(() -> model.run(inputs(1), Map.of("y0", y)));
        await(() -> plans.get() == 1);
        caller.thread.interrupt();
        caller.assertEnds(Outcome.LEFT_WITH_ITS_INTERRUPT);
      } finally {
        gate.complete(null);
      }
      assertThat(model.run(inputs(2))).isEqualTo(outputs(2));
    }
    assertThat(y.toFloatArray()).containsOnly(0);
    assertThat(plans).hasValue(1);
  }

  @Test
  void aThreadThatIsInterruptedAlreadyCallsNothingButCanCloseTheModel() {
    gate.complete(null);
    Model model = gated(gate, plans);
    new Caller(
            () -> {
              try (model) {
                Thread.currentThread().interrupt();
                model.run(inputs(0));
              }
            })
        .assertEnds(Outcome.LEFT_WITH_ITS_INTERRUPT);
    assertThat(plans).hasValue(0);
  }

  @Test
  void anInterruptAtAnyMomentGivesTheWholeOutputOrNoneOfIt() {
    int rows = 100_000;
    float[] ones = new float[rows];
    Arrays.fill(ones, 1);
    var inputs = Map.of("x", Tensor.zeros(F32, rows, 2), "b", Tensor.of(ones, rows));
    Random random = new Random(1);
    try (Model model = ModelTest.load()) {
      for (int round = 0; round < 100; round++) {
        Tensor y = Tensor.zeros(F32, rows, 3);
        Caller caller = new Caller(() -> model.run(inputs, Map.of("y0", y)));
        LockSupport.parkNanos(random.nextInt(2_000_000));
        caller.thread.interrupt();
        Outcome outcome = caller.outcome.join();
        // This call waits until the stream has finished the other.
        ModelTest.assertComputes(model, 2);
        float[] expected = new float[3 * rows];
        Arrays.fill(expected, outcome == Outcome.RETURNED ? 1 : 0);
        assertThat(Arrays.mismatch(y.toFloatArray(), expected)).as("%s", outcome).isEqualTo(-1);
      }
    }
  }
}
