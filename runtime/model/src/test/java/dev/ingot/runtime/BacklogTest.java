package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BacklogTest {
  static Map<String, Tensor> inputs(float bias) {
    return Map.of("x", Tensor.of(new float[] {1, 2}, 1, 2), "b", Tensor.of(new float[] {bias}, 1));
  }

  static Map<String, Tensor> outputs(float bias) {
    return Map.of("y0", Tensor.of(new float[] {1 + bias, 2 + bias, 3 + bias}, 1, 3));
  }

  /** Returns a model whose first call goes on when {@code gate} opens. */
  static Model gated(CompletableFuture<Void> gate, AtomicInteger plans) {
    return gated(gate, plans, LoadOptions.defaults());
  }

  private static Model gated(
      CompletableFuture<Void> gate, AtomicInteger plans, LoadOptions options) {
    return new ModelLoader(null, ModelTest.WEIGHTS)
        .load(
            Model.VERSION,
            ModelTest.INPUTS,
            1,
            options,
            k -> {
              plans.incrementAndGet();
              gate.join();
              ModelTest.record(k);
            });
  }

  @Test
  void returnsAtOnceAndCloseWaitsForAllThatWereAccepted() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    Model model = gated(gate, new AtomicInteger());
    var results = IntStream.range(0, 50).mapToObj(i -> model.runAsync(inputs(i))).toList();
    assertThat(results).noneMatch(CompletableFuture::isDone);
    gate.complete(null);
    model.close();
    for (int i = 0; i < results.size(); i++) {
      assertThat(results.get(i).join()).isEqualTo(outputs(i));
    }
    assertThatThrownBy(model.runAsync(inputs(0))::join).cause().hasMessageEndingWith("is closed");
  }

  @Test
  void givesOthersTheirTurnWithinAChainOfCallbacks() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    List<String> order = Collections.synchronizedList(new ArrayList<>());
    try (Model model = gated(gate, new AtomicInteger())) {
      var chain =
          model
              .runAsync(inputs(0))
              .thenCompose(first -> model.runAsync(inputs(1)).thenRun(() -> order.add("chained")));
      var other = model.runAsync(inputs(2)).thenRun(() -> order.add("other"));
      gate.complete(null);
      CompletableFuture.allOf(chain, other).join();
    }
    assertThat(order).containsExactly("other", "chained");
  }

  @Test
  void failsTheFutureOfABadCall() {
    try (Model model = ModelTest.load()) {
      assertThatThrownBy(model.runAsync(Map.of())::join)
          .cause()
          .isInstanceOf(IngotException.class)
          .hasMessage("input x: expected f32[n, 2], but it is missing");
    }
  }

  @Test
  void dropsACallThatIsCancelledBeforeItBegins() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    AtomicInteger plans = new AtomicInteger();
    try (Model model = gated(gate, plans)) {
      var first = model.runAsync(inputs(0));
      model.runAsync(Map.of("x", Tensor.zeros(F32, 5, 2), "b", Tensor.zeros(F32, 5))).cancel(false);
      gate.complete(null);
      assertThat(first.join()).isEqualTo(outputs(0));
    }
    assertThat(plans).hasValue(1);
  }

  static void await(BooleanSupplier condition) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    while (!condition.getAsBoolean()) {
      assertThat(System.nanoTime() - deadline).as("the time past the deadline").isNegative();
      LockSupport.parkNanos(1_000_000);
    }
  }

  /** Runs {@code test} while the model's only stream is busy with an asynchronous call. */
  private static void whileBusy(LoadOptions options, Consumer<Model> test) {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    AtomicInteger plans = new AtomicInteger();
    try (Model model = gated(gate, plans, options)) {
      var first = model.runAsync(inputs(0));
      await(() -> plans.get() == 1);
      try {
        test.accept(model);
      } finally {
        gate.complete(null);
      }
      assertThat(first.join()).isEqualTo(outputs(0));
    }
  }

  private static WeakReference<Tensor> start(Model model, List<CompletableFuture<?>> futures) {
    Map<String, Tensor> inputs = inputs(1);
    futures.add(model.runAsync(inputs));
    return new WeakReference<>(inputs.get("x"));
  }

  private static void awaitCollection(WeakReference<Tensor> input) {
    await(
        () -> {
          System.gc();
          return input.get() == null;
        });
  }

  @Test
  void letsGoOfTheInputsOfACallThatIsCancelledOrTimesOut() {
    whileBusy(
        LoadOptions.defaults(),
        model -> {
          List<CompletableFuture<?>> futures = new ArrayList<>();
          var inputs = List.of(start(model, futures), start(model, futures));
          futures.get(0).cancel(false);
          assertThatThrownBy(futures.get(1).orTimeout(1, TimeUnit.MILLISECONDS)::join)
              .hasCauseInstanceOf(TimeoutException.class);
          inputs.forEach(BacklogTest::awaitCollection);
          assertThat(futures.get(0)).isCancelled();
        });
  }

  @Test
  void letsGoOfTheInputsOfACancelledCallThatWaitsBehindAPlainOne() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    AtomicInteger plans = new AtomicInteger();
    try (Model model = gated(gate, plans)) {
      var plain = CompletableFuture.supplyAsync(() -> model.run(inputs(0)), BacklogTest::spawn);
      try {
        await(() -> plans.get() == 1);
        List<CompletableFuture<?>> futures = new ArrayList<>();
        var input = start(model, futures);
        await(
            () ->
                Thread.getAllStackTraces().keySet().stream()
                    .anyMatch(thread -> LockSupport.getBlocker(thread) instanceof FairPool));
        futures.get(0).cancel(false);
        awaitCollection(input);
      } finally {
        gate.complete(null);
      }
      assertThat(plain.join()).isEqualTo(outputs(0));
      assertThat(model.runAsync(inputs(3)).join()).isEqualTo(outputs(3));
    }
  }

  private static void spawn(Runnable work) {
    new Thread(work).start();
  }

  @Test
  void rejectsACallWhileTheQueueIsFullAndTakesOneAfterACancel() {
    List<CompletableFuture<Map<String, Tensor>>> accepted = new ArrayList<>();
    whileBusy(
        LoadOptions.defaults().withQueueLimit(2),
        model -> {
          accepted.add(model.runAsync(inputs(1)));
          var second = model.runAsync(inputs(2));
          assertThatThrownBy(() -> model.runAsync(inputs(3)).getNow(null))
              .cause()
              .isInstanceOf(RejectedExecutionException.class)
              .hasMessageContaining("is full: 2 calls wait, with 24 bytes of inputs");
          second.cancel(true);
          accepted.add(model.runAsync(inputs(4)));
        });
    assertThat(accepted).map(CompletableFuture::join).containsExactly(outputs(1), outputs(4));
  }

  @Test
  void boundsTheNumberOfCallsByDefault() {
    whileBusy(
        LoadOptions.defaults(),
        model -> {
          var futures = IntStream.range(0, 5000).mapToObj(i -> model.runAsync(inputs(i))).toList();
          assertThat(futures).filteredOn(future -> !future.isDone()).hasSize(4096);
          futures.forEach(future -> future.cancel(false));
        });
  }

  @Test
  void boundsTheBytesOfDistinctInputsByDefault() {
    int rows = 1 << 21;
    ByteBuffer values = ByteBuffer.allocate(2 * rows * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    Tensor b = Tensor.zeros(F32, rows);
    long fit = (Runtime.getRuntime().maxMemory() / 4 - b.byteCount()) / (2 * b.byteCount());
    whileBusy(
        LoadOptions.defaults(),
        model -> {
          var futures =
              Stream.generate(() -> Tensor.wrap(F32, values, rows, 2))
                  .limit(fit + 5)
                  .map(x -> model.runAsync(Map.of("x", x, "b", b)))
                  .toList();
          long waiting = futures.stream().filter(future -> future.cancel(false)).count();
          assertThat(waiting).isEqualTo(fit);
        });
  }

  @Test
  void letsACallbackWaitForAnotherCallAndCloseTheModel() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    Model model = gated(gate, new AtomicInteger());
    var inner =
        model
            .runAsync(inputs(1))
            .thenApply(
                first -> {
                  var second = model.runAsync(inputs(2)).join();
                  var third = model.runAsync(inputs(3));
                  model.close();
                  return List.of(second, third.join());
                });
    gate.complete(null);
    assertThat(inner)
        .succeedsWithin(Duration.ofMinutes(2))
        .isEqualTo(List.of(outputs(2), outputs(3)));
  }
}
