package dev.ingot.compiler.offload;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One jar, compiled without a thought of offload, and loaded with all kinds of settings. */
class OffloadTest {
  private static final Graph GRAPH =
      GraphParser.parse(
          """
          graph net(x: f32[n, 32, 4, 4], ids: i64[n]) -> (y, logits, score, peak) {
            param k: f32[48, 32, 3, 3] = glorot(seed=1)
            param w: f32[768, 100] = glorot(seed=2)
            param b: f32[100] = glorot(seed=3)
            param table: f32[700, 100] = glorot(seed=4)
            param thin: f32[1, 768] = glorot(seed=5)
            param wide: f32[90, 100] = glorot(seed=6)
            features = reshape(relu(conv(x, k, pads=[1, 1, 1, 1])), shape=[n, 768])
            h = add(mul(matmul(features, w), b), gather(table, ids, axis=0))
            y = tanh(h)
            logits = linear(y, table)
            score = linear(features, thin)
            peak = add(reshape(y, shape=[n, 1, 100]), wide)
          }
          """);

  @TempDir static Path shared;
  @TempDir Path scratch;

  private static Path jar;
  private static Model inMemory;

  @BeforeAll
  static void compile() {
    jar = shared.resolve("net.jar");
    Ingot.compile(GRAPH, CompileOptions.defaults()).writeJar(jar);
    inMemory = Ingot.load(jar, LoadOptions.defaults());
  }

  @AfterAll
  static void close() {
    inMemory.close();
  }

  @ParameterizedTest
  @CsvSource({"1, 5000, false", "2, 100000000, true", "5, 20000, false"})
  void givesTheResultsOfMemoryOnSeveralStreamsAndShapes(int count, long size, boolean pinned) {
    ParameterOffload settings =
        allOnDisk().withBufferCount(count).withBufferSize(size).withPinMemory(pinned);
    try (Model model = Ingot.load(jar, offloading(settings).withStreams(2))) {
      IntStream.range(0, 12).parallel().forEach(call -> assertRight(model, call % 3 * 7, call));

      assertThat(syncs(model)).allMatch(sync -> sync.bytes() <= size * Float.BYTES + 4096);
      assertThat(scratch).isEmptyDirectory();
    }
  }

  @Test
  void splitsMatmulsAndConvolutionsAndLooksUpRows() {
    try (Model model = Ingot.load(jar, offloading(allOnDisk().withBufferSize(5000)))) {
      List<PlanStep> steps = model.plan(inputs(1, 0));

      assertThat(steps).filteredOn(step -> step.kind().equals("conv")).hasSize(3);
      assertThat(steps).filteredOn(step -> step.kind().equals("lookup")).hasSize(1);
      assertThat(steps)
          .filteredOn(step -> step.node().equals("score") && step.kind().equals("matmul"))
          .hasSize(3);
      // Only the sum has a weight that is put together whole.
      assertThat(steps)
          .filteredOn(step -> step.implementation().equals("disk, copied"))
          .extracting(PlanStep::node)
          .containsExactly("peak", "peak");
    }
  }

  @Test
  void keepsTheSmallestWeightsInMemory() {
    long small = 768 + 9000 + 48 * 32 * 9;
    try (Model model = Ingot.load(jar, offloading(allOnDisk().withMaxInCpu(small)))) {
      assertThat(syncs(model)).extracting(PlanStep::node).containsExactly("y", "logits");
    }
    try (Model model = Ingot.load(jar, offloading(ParameterOffload.toDisk(scratch)))) {
      assertThat(model.plan(inputs(1, 0))).isEqualTo(inMemory.plan(inputs(1, 0)));
    }
  }

  @Test
  void aBadIndexFailsTheCallAndLeavesTheModelUsable() {
    try (Model model = Ingot.load(jar, offloading(allOnDisk().withBufferSize(5000)))) {
      Map<String, Tensor> inputs = inputs(2, 0);
      inputs.get("ids").setLong(1, 700);

      assertThatThrownBy(() -> model.run(inputs))
          .isInstanceOf(RefusedValueException.class)
          .hasMessageEndingWith("the index 700 is out of range for axis 0 of f32[700, 100]");
      assertRight(model, 2, 0);
    }
  }

  @Test
  void refusesDamagedWeightsWhetherOrNotTheyGoToDisk() throws IOException {
    Path damaged = Files.copy(jar, scratch.resolve("damaged.jar"));
    flipByte(damaged, Files.size(damaged) / 2);

    for (ParameterOffload settings : List.of(allOnDisk(), ParameterOffload.toDisk(scratch))) {
      try (Model model = Ingot.load(damaged, offloading(settings))) {
        assertThatThrownBy(() -> model.run(inputs(1, 0)))
            .isInstanceOf(IngotException.class)
            .hasMessageMatching("Net.weights of .*Net: is damaged between bytes \\d+ and \\d+; .*");
      }
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void refusesADamagedScratchFileAndClosesIt() throws IOException {
    ParameterOffload settings = allOnDisk().withBufferCount(1).withBufferSize(20_000);
    try (Model model = Ingot.load(jar, offloading(settings))) {
      assertRight(model, 1, 0);
      Path file = openScratchFiles().get(0);
      long position = Files.size(file) / 4;
      flipByte(file, position);

      assertThatThrownBy(() -> model.run(inputs(1, 0)))
          .isExactlyInstanceOf(IngotException.class)
          .hasMessageContaining(scratch + ": a scratch file is damaged: the page at byte");
      flipByte(file, position);
      assertRight(model, 1, 0);
    }
    assertThat(openScratchFiles()).isEmpty();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void pinsItsBuffersOnlyIfAskedAndUntilItIsClosed() throws IOException {
    try (PageMemory probe = new PageMemory(1 << 20)) {
      assumeThat(probe.pin()).as("ulimit -l allows a megabyte").isTrue();
    }
    long before = lockedKilobytes();
    for (boolean pinned : List.of(false, true)) {
      ParameterOffload settings = allOnDisk().withBufferSize(20_000).withPinMemory(pinned);
      try (Model model = Ingot.load(jar, offloading(settings))) {
        assertRight(model, 1, 0);
        assertThat(lockedKilobytes() > before).isEqualTo(pinned);
      }
    }
    assertThat(lockedKilobytes()).isEqualTo(before);
  }

  @Test
  void aCompiledOffloadFoldsLateToTheSameWeightsAndIsOnlyADefault() {
    Compilation late =
        Ingot.compile(GRAPH, CompileOptions.defaults().withOffload(Offload.of(allOnDisk())));
    Graph early = Ingot.compile(GRAPH, CompileOptions.defaults()).inspection().graph();
    Graph placed = late.inspection().graph();

    assertThat(placed.nodes())
        .anyMatch(
            node ->
                node.definition() instanceof Definition.Parameter parameter
                    && parameter.initializer() instanceof Initializer.Folded);
    assertThat(checksum(placed)).isEqualTo(checksum(early));
    try (Model model = late.load()) {
      assertRight(model, 3, 0);
      assertThat(syncs(model)).isNotEmpty();
    }
    try (Model model = late.load(LoadOptions.defaults().withOffload(Offload.NONE))) {
      assertThat(model.plan(inputs(1, 0))).isEqualTo(inMemory.plan(inputs(1, 0)));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "512m, 4194304, 170392",
    "0.5GiB, 4194304, 170392",
    "2m, 16384, 23592",
    "128k, 1024, 768"
  })
  void aBudgetGivesSettingsThatCanBeReadBack(String budget, long bufferSize, long maxInCpu)
      throws IOException {
    Graph graph = Ingot.compile(GRAPH, CompileOptions.defaults()).inspection().graph();
    ParameterOffload settings =
        MemoryBudget.parse(budget).orElseThrow().settings(graph, allOnDisk());
    Path file = Files.writeString(scratch.resolve("ds.json"), MemoryBudget.json(settings));

    assertThat(OffloadFile.read(file).parameters())
        .isEqualTo(
            allOnDisk().withBufferCount(4).withBufferSize(bufferSize).withMaxInCpu(maxInCpu));
  }

  private ParameterOffload allOnDisk() {
    return ParameterOffload.toDisk(scratch).withMaxInCpu(0);
  }

  /** Finds this process's handles of scratch files, which have no other name. */
  private List<Path> openScratchFiles() throws IOException {
    Path folder = scratch.toRealPath();
    try (Stream<Path> handles = Files.list(Path.of("/proc/self/fd"))) {
      return handles.filter(handle -> target(handle).startsWith(folder)).toList();
    }
  }

  private static long lockedKilobytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmLck:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static Path target(Path handle) {
    try {
      return Files.readSymbolicLink(handle);
    } catch (IOException closedMeanwhile) {
      return handle;
    }
  }

  private static void flipByte(Path file, long position) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      ByteBuffer one = ByteBuffer.allocate(1);
      channel.read(one, position);
      channel.write(ByteBuffer.wrap(new byte[] {(byte) ~one.get(0)}), position);
      channel.force(false);
    }
  }

  private static long checksum(Graph graph) {
    return WeightLayout.of(graph, "weights", any -> true).checksum();
  }

  private static LoadOptions offloading(ParameterOffload settings) {
    return LoadOptions.defaults().withOffload(Offload.of(settings));
  }

  private static List<PlanStep> syncs(Model model) {
    return model.plan(inputs(1, 0)).stream().filter(step -> step.kind().equals("sync")).toList();
  }

  private static Map<String, Tensor> inputs(int rows, int seed) {
    RandomTensors random = new RandomTensors(seed);
    long[] ids = random.uniform(-700, 700, rows).toLongArray();
    return Map.of("x", random.next(ElementType.F32, rows, 32, 4, 4), "ids", Tensor.of(ids, rows));
  }

  private static void assertRight(Model model, int rows, int seed) {
    Map<String, Tensor> actual = model.run(inputs(rows, seed));
    inMemory
        .run(inputs(rows, seed))
        .forEach(
            (name, expected) ->
                assertThat(Tolerance.standard().mismatch(expected, actual.get(name)))
                    .as(name)
                    .isEmpty());
  }
}
