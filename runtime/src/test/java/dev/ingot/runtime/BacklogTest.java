package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BacklogTest {
  private static Map<String, Tensor> inputs(float bias) {
    return Map.of("x", Tensor.of(new float[] {1, 2}, 1, 2), "b", Tensor.of(new float[] {bias}, 1));
  }

  private static Map<String, Tensor> outputs(float bias) {
    return Map.of("y0", Tensor.of(new float[] {1 + bias, 2 + bias, 3 + bias}, 1, 3));
  }

  /** Returns a model whose first call goes on when {@code gate} opens. */
  private static Model gated(CompletableFuture<Void> gate, AtomicInteger plans) {
    return new ModelLoader(null, ModelTest.WEIGHTS)
        .load(
            Model.VERSION,
            ModelTest.INPUTS,
            1,
            LoadOptions.defaults(),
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
