package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jcuda.driver.JCudaDriver;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a GPU model copies, holds and says, under the stand-in driver. */
@ExtendWith(StandIn.class)
class GpuRuntimeTest {
  private static final Graph GRAPH =
      GraphParser.parse(
          """
          graph net(x: f32[n, 250], at: i64[1], parts: i64[1]) -> (y, picked) {
            param w: f32[64, 250] = glorot(seed=1)
            y = linear(x, w)
            picked = gather(x, div(at, parts), axis=1)
          }
          """);

  /** Compiled once, at its first load. */
  private static final Compilation COMPILED =
      Ingot.compile(GRAPH, KernelCase.ON_GPU.withTarget("cuda:1"));

  /** Each call gets other data, so that no stale buffer can pass. */
  private static final AtomicLong SEEDS = new AtomicLong();

  @TempDir Path folder;

  @AfterEach
  void restoreJCuda() {
    JCudaDriver.setExceptionsEnabled(false);
  }

  @Test
  void aCallMovesItsInputsAndOutputsAndNoParameter() {
    long before = StandIn.get("uploaded");
    try (Model model = COMPILED.load()) {
      assertThat(model.device()).isEqualTo("cuda:1");
      assertThat(StandIn.get("uploaded") - before).isEqualTo(64 * 250 * 4);
      // The packed copy has two more columns, the plain one is gone, and the rest is counters.
      assertThat(StandIn.get("allocated")).isEqualTo(64 * 252 * 4 + 4096);
      assertRight(model, 2);
      assertRight(model, 2);
      long handles = StandIn.get("handles");
      Stream.of("uploaded", "downloaded", "replays").forEach(counter -> StandIn.set(counter, 0));
      assertRight(model, 2);
      assertThat(StandIn.get("uploaded")).isEqualTo(2 * 250 * 4 + 16);
      assertThat(StandIn.get("downloaded")).isEqualTo(2 * 65 * 4);
      assertThat(StandIn.get("replays")).isOne();
      assertThat(StandIn.get("handles")).isEqualTo(handles);
    }
  }

  @Test
  void takesAnEmptyBatchAndOneThatIsStagedInPieces() {
    try (Model model = COMPILED.load()) {
      assertRight(model, 0);
      assertRight(model, 1100);
    }
  }

  @Test
  void servesManyThreadsOnSeveralStreams() {
    try (Model model = COMPILED.load(LoadOptions.defaults().withStreams(2))) {
      IntStream.range(0, 6)
          .mapToObj(
              i ->
                  CompletableFuture.runAsync(
                      () ->
                          IntStream.range(0, 5)
                              .forEach(call -> assertRight(model, 1 + (i + call) % 4)),
                      work -> new Thread(work).start()))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  @Test
  void aCallThatIsCancelledAtAnyMomentLeavesNoFaultForTheNext() {
    try (Model model = COMPILED.load()) {
      for (int micros = 0; micros < 4000; micros += 200) {
        var faulty = model.runAsync(inputs(2, -251, 1));
        LockSupport.parkNanos(1000L * micros);
        faulty.cancel(true);
        assertRight(model, 2);
      }
    }
  }

  @Test
  void listsAndTimesItsSteps() {
    try (Model model = COMPILED.load()) {
      assertThat(model.profile(inputs(2, 3, 1)))
          .allSatisfy(timed -> assertThat(timed.nanos()).isNotNegative())
          .extracting(timed -> timed.step().kind())
          .containsExactly(
              "sync", "sync", "sync", "copy", "linear", "div", "gather", "sync", "sync");
    }
  }

  @Test
  void badDataFailsTheCallByNodeAndLeavesTheModelUsable() {
    try (Model model = COMPILED.load()) {
      assertThatThrownBy(() -> model.run(inputs(2, -251, 1)))
          .hasMessageMatching("node picked.*: the index -251 is out of range");
      assertThatThrownBy(() -> model.run(inputs(2, 1, 0)))
          .isInstanceOf(RefusedValueException.class)
          .hasMessage("node picked.div: an integer is divided by zero");
      assertRight(model, 2);
    }
  }

  @Test
  void badDataOfACallThatRanOutOfMemoryIsNotBlamedOnTheNext() {
    try (Model model = COMPILED.load()) {
      // This plan stays, and its memory serves the smaller one, whose kernels start one by one.
      assertRight(model, 3);
      long launchOfTheGather = 4;
      StandIn.set("failing", launchOfTheGather);
      assertThatThrownBy(() -> model.run(inputs(2, 1, 0)))
          .hasMessageContaining("no room to launch gather");
      assertRight(model, 2);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "gpus       | 0    | the driver finds no GPU",
        "gpus       | 1    | needs cuda:1, but the last GPU here is cuda:0",
        "capability | 70   | need sm_75 (Turing) or later",
        "version    | 11080 | runs only up to CUDA 11.8: update it to driver 525",
        "memory     | 1000 | no room for the 64000 bytes of the parameter w.cuda"
      })
  void anUnfitMachineSaysWhatToDoOrFallsBackIfAsked(String setting, long value, String message) {
    StandIn.set(setting, value);
    assertThatThrownBy(COMPILED::load)
        .isInstanceOf(IngotException.class)
        .hasMessageContaining(message);
    try (Model model = COMPILED.load(LoadOptions.defaults().withCpuFallback(true))) {
      assertThat(model.device()).isEqualTo("host");
      assertRight(model, 2);
    }
  }

  /** JCuda's exceptions are a setting of the whole JVM, which other code may have changed. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void leaksNothingWhicheverAllocationFails(boolean exceptions) {
    JCudaDriver.setExceptionsEnabled(exceptions);
    StandIn.failEachAllocation(
        () -> {
          try (Model model = COMPILED.load(LoadOptions.defaults().withStreams(2))) {
            assertRight(model, 2);
            assertRight(model, 2);
          }
        });
  }

  @Test
  void fallsBackWhicheverAllocationOfTheLoadFails() {
    LoadOptions options = LoadOptions.defaults().withStreams(2).withCpuFallback(true);
    int failures = 0;
    for (boolean failed = true; failed; ) {
      StandIn.set("failing", failures + 1);
      try (Model model = COMPILED.load(options)) {
        failed = StandIn.get("failing") == 0;
        StandIn.set("failing", 0);
        assertThat(model.device()).isEqualTo(failed ? "host" : "cuda:1");
        if (failed) {
          assertThat(StandIn.get("handles")).isZero();
          failures++;
        }
        assertRight(model, 2);
      }
    }
    assertThat(failures).isGreaterThan(10);
  }

  @Test
  void aModelForTensorCoresFallsBackToF32() {
    StandIn.set("gpus", 0);
    Compilation lower = Ingot.compile(GRAPH, KernelCase.ON_GPU.withPrecision(Precision.F16));
    try (Model model = lower.load(LoadOptions.defaults().withCpuFallback(true))) {
      assertRight(model, 2);
    }
  }

  @Test
  void garbageIsCollectedWhileTheDriverCompiles() throws InterruptedException {
    long millis = 20_000;
    StandIn.set("loading", millis);
    CompletableFuture<Model> loaded = CompletableFuture.supplyAsync(COMPILED::load);
    while (StandIn.get("loading") == millis && !loaded.isDone()) {
      Thread.sleep(1);
    }
    WeakReference<Object> garbage = new WeakReference<>(new Object());
    System.gc();
    boolean inTime = garbage.get() == null && StandIn.get("loading") > 0;
    StandIn.set("loading", 0);
    loaded.join().close();
    assertThat(inTime).isTrue();
  }

  @Test
  void aCallThatDoesNotWaitForItsStreamGivesOtherResults() {
    try (Model model = COMPILED.load()) {
      assertRight(model, 2);
      StandIn.set("omitted_syncs", 1);
      assertThatThrownBy(() -> assertRight(model, 2)).isInstanceOf(AssertionError.class);
    }
  }

  @Test
  void plansShareOneArenaWhichOutlivesALackOfMemory() {
    try (Model model = COMPILED.load()) {
      assertRight(model, 100);
      StandIn.set("memory", StandIn.get("allocated"));
      assertRight(model, 99);
      assertThatThrownBy(() -> model.run(inputs(1000, 0, 1)))
          .hasMessageContaining("the GPU has no room");
      assertRight(model, 100);
    }
  }

  @ParameterizedTest
  @CsvSource({"75, 75", "80, 80", "87, 86", "89, 89", "90, 90", "120, 0"})
  void aJarGivesEachGpuTheNewestCodeThatItRuns(long capability, long cubin) {
    Path jar = folder.resolve("net.jar");
    COMPILED.writeJar(jar);
    StandIn.set("capability", capability);
    try (Model model = Ingot.load(jar, LoadOptions.defaults().withGpu(0))) {
      assertThat(model.device()).isEqualTo("cuda:0");
      assertThat(StandIn.get("cubin")).isEqualTo(cubin);
      assertRight(model, 3);
    }
  }

  @Test
  void aNarrowedJarNamesItsDriverAndTheGpuThatItLacks() {
    Path jar = folder.resolve("net.jar");
    Ingot.compile(GRAPH, KernelCase.ON_GPU.withGpuArchitectures("sm_90", "sm_86")).writeJar(jar);
    assertThat(ModelJar.open(jar).gpuRequirements().orElseThrow())
        .startsWith("it runs on sm_86, sm_90 with driver 525 (CUDA 12.0) or later");
    StandIn.set("capability", 75);
    assertThatThrownBy(() -> Ingot.load(jar, LoadOptions.defaults()))
        .hasMessageContaining("has no code for cuda:0, which is sm_75");
    assertThatThrownBy(() -> KernelCase.ON_GPU.withGpuArchitectures("sm_70"))
        .hasMessageContaining("one of [sm_75, sm_80, sm_86, sm_89, sm_90], but not sm_70");
  }

  @Test
  void aJarRunsOnlyItsOwnKernelsAndIsReproducible() throws IOException {
    Path jar = folder.resolve("net.jar");
    Path again = folder.resolve("again.jar");
    StandIn.requireNvcc();
    for (Path each : List.of(jar, again)) {
      Ingot.compile(GRAPH, KernelCase.ON_GPU.withGpuArchitectures("sm_80")).writeJar(each);
    }
    assertThat(Files.mismatch(jar, again)).isEqualTo(-1);
    try (Model model = Ingot.load(jar, LoadOptions.defaults())) {
      assertRight(model, 3);
    }
    try (FileSystem zip = FileSystems.newFileSystem(again)) {
      Files.writeString(zip.getPath("models/Net.sm_80.cubin"), "of another build");
    }
    assertThatThrownBy(() -> Ingot.load(again, LoadOptions.defaults()))
        .hasMessageStartingWith("Net.sm_80.cubin of models.Net: does not belong to this class");
  }

  private static void assertRight(Model model, int rows) {
    Map<String, Tensor> inputs = inputs(rows, -15, 2);
    Models.assertClose(Evaluator.run(GRAPH, inputs), model.run(inputs), rows + " rows");
  }

  private static Map<String, Tensor> inputs(int rows, long at, long parts) {
    Tensor x = new RandomTensors(SEEDS.incrementAndGet()).next(ElementType.F32, rows, 250);
    return Map.of(
        "x", x, "at", Tensor.of(new long[] {at}, 1), "parts", Tensor.of(new long[] {parts}, 1));
  }
}
