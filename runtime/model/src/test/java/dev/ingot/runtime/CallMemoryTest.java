package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Reduce;
import dev.ingot.runtime.program.Value;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The native memory of calls, with a model that holds all pairs of its input's elements. */
class CallMemoryTest {
  private static final int SMALL = 8;

  /** The pairs of so many take 400 MB. */
  private static final int LARGE = 10_000;

  private static final long LARGE_BYTES = 4L * LARGE * LARGE;

  @Test
  @EnabledOnOs(OS.LINUX)
  void givesMemoryBackWhileSmallCallsGoOn() throws Exception {
    try (Model model = load(LoadOptions.defaults(), 1)) {
      check(model, SMALL);
      check(model, LARGE);
      awaitFallBy(LARGE_BYTES * 3 / 4, () -> check(model, SMALL));
      check(model, LARGE);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void givesBackTheMemoryOfEveryStreamWhenIdle() throws Exception {
    try (Model model = load(LoadOptions.defaults().withStreams(2), 1)) {
      check(model, SMALL);
      try (Call first = model.begin();
          Call second = model.begin()) {
        List<Call> calls = List.of(first, second);
        calls.forEach(call -> call.inputs(ones(LARGE)));
        calls.parallelStream().forEach(Call::run);
      }
      awaitFallBy(2 * LARGE_BYTES * 3 / 4, () -> {});
      check(model, SMALL);
    }
  }

  @Test
  void refusesACallOverTheLimitAndGoesOn() {
    try (Model model = load(LoadOptions.defaults().withMemoryLimit(100 << 20).withStreams(1), 1)) {
      assertThatThrownBy(() -> check(model, LARGE))
          .isInstanceOf(IngotException.class)
          .hasMessageMatching(
              "a call with the inputs \\[f32\\[10000]] needs 38\\d MiB of memory, but the memory limit is 100 MiB");
      check(model, SMALL);
    }
  }

  /** With 800 tensors of 6.4 GB at once, this is more than a machine has. */
  @Test
  @EnabledOnOs(OS.LINUX)
  void refusesACallThatTheProcessCannotHoldAndGoesOn() {
    try (Model model = load(LoadOptions.defaults(), 800)) {
      assertThatThrownBy(() -> check(model, 40_000))
          .isInstanceOf(IngotException.class)
          .hasMessageMatching(
              ".* needs 5,\\d+,\\d+ MiB more memory, but (this machine|the container) has .* free");
      check(model, SMALL);
    }
  }

  @Test
  void refusesALimitThatNoCallCouldKeep() {
    assertThatThrownBy(() -> LoadOptions.defaults().withMemoryLimit(0))
        .hasMessage("the memory limit must be at least 1 byte, but is 0");
  }

  /** Makes so many copies of the pairs' products, and only then sums each. */
  private static Model load(LoadOptions options, int copies) {
    return new ModelLoader(null, ModelLoader.weights(List.of()))
        .load(
            Model.VERSION,
            List.of(TensorSpec.of("x", F32, Axis.named("n"))),
            copies,
            options.withThreads(1),
            k -> {
              Value x = k.input(0);
              List<Value> pairs = new ArrayList<>();
              for (int i = 0; i < copies; i++) {
                pairs.add(k.binary(Binary.MUL, x.reshaped(x.size(0), 1), x).as("pairs" + i));
              }
              for (Value products : pairs) {
                k.output(k.reduce(Reduce.REDUCE_SUM, products, 1).as(products.name() + ".sums"));
              }
            });
  }

  private static Map<String, Tensor> ones(int count) {
    float[] values = new float[count];
    Arrays.fill(values, 1);
    return Map.of("x", Tensor.of(values, count));
  }

  private static void check(Model model, int count) {
    assertThat(model.run(ones(count)).get("y0").toFloatArray()).hasSize(count).containsOnly(count);
  }

  private static void awaitFallBy(long bytes, Runnable meanwhile) throws Exception {
    long goal = residentBytes() - bytes;
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(20);
    while (residentBytes() > goal) {
      assertThat(deadline - System.nanoTime()).as("the time left to give memory back").isPositive();
      meanwhile.run();
      Thread.sleep(20);
    }
  }

  private static long residentBytes() throws IOException {
    return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ", -1)[1]) * 4096;
  }
}
