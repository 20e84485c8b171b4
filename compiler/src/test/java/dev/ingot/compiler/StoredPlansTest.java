package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.aot.StoredSurveys;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.loops.numeric.MatrixSurvey;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A jar's stored plans spare the planning, and change nothing else. */
class StoredPlansTest {
  /** It has Winograd's method, a depthwise layer, a residual, a matmul and loops in Java. */
  private static final String GRAPH =
      """
      graph net(x: f32[n, 3, 28, 28], ids: i64[n, 3]) -> (y, e) {
        param stem: f32[32, 3, 1, 1] = glorot(seed=5)
        param w: f32[32, 32, 3, 3] = glorot(seed=1)
        param d: f32[32, 1, 3, 3] = glorot(seed=2)
        param m: f32[32, 16000] = glorot(seed=3)
        param table: f32[10, 3] = glorot(seed=4)
        a = relu(conv(conv(x, stem), w, pads=[1, 1, 1, 1]))
        b = add(conv(a, d, pads=[1, 1, 1, 1], groups=32), a)
        y = matmul(reshape(reduce_mean(b, axes=[2, 3]), shape=[n, 32]), m)
        e = sin(mul(gather(table, ids, axis=0), 3.0))
      }
      """;

  private static final Logger LOG = Logger.getLogger(Model.class.getName());
  private static final LoadOptions OPTIONS = LoadOptions.defaults().withThreads(2);

  @TempDir private static Path folder;
  private static Compilation compilation;
  private static Path jar;

  private final List<LogRecord> logged = new CopyOnWriteArrayList<>();

  @BeforeAll
  static void compile() {
    compilation = Models.compile(GRAPH);
    jar = folder.resolve("net.jar");
    compilation.writeJar(jar);
  }

  @BeforeEach
  void listen() {
    LOG.setLevel(Level.FINE);
    LOG.setFilter(record -> !logged.add(record));
  }

  @AfterEach
  void stopListening() {
    LOG.setLevel(null);
    LOG.setFilter(null);
  }

  @Test
  void addLittleToTheJarAndKeepItReproducible() throws IOException {
    Path again = folder.resolve("again.jar");
    Models.compile(GRAPH).writeJar(again);
    assertThat(Files.mismatch(jar, again)).isEqualTo(-1);
    assertThat(plans(jar)).hasSize(20);
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      long weights = zip.getEntry("models/Net.weights").getSize();
      assertThat(Files.size(jar)).isLessThan(weights * 13 / 10);
    }
  }

  @Test
  void runWithoutPlanningAndGiveTheSameBits() throws IOException {
    assumeTrue(plans(jar).stream().anyMatch(StoredPlansTest::isForThisMachine));
    try (Model stored = Ingot.load(jar, OPTIONS);
        Model planned = compilation.load(OPTIONS)) {
      Map<String, Tensor> outputs = stored.run(inputs(1));
      assertThat(logged).noneMatch(record -> record.getMessage().contains("makes a plan"));
      assertThat(outputs).isEqualTo(planned.run(inputs(1)));
      assertThat(logged).anyMatch(record -> record.getMessage().contains("makes a plan"));
      assertThat(stored.profile(inputs(1)).stream().map(timed -> timed.step()))
          .isEqualTo(planned.plan(inputs(1)));
    }
  }

  @Test
  void serveTypicalSizesOfModelThatStaysDynamic() throws IOException {
    String graph =
        """
        graph net(x: f32[n, length, 64]) -> (y) {
          param w: f32[64, 1100] = glorot(seed=1)
          y = matmul(x, w)
        }
        """;
    Compilation dynamic =
        Ingot.compile(GraphParser.parse(graph), Models.CHECKED.withTypicalDim("length", 5));
    Path file = folder.resolve("dynamic.jar");
    dynamic.writeJar(file);
    assumeTrue(plans(jar).stream().anyMatch(StoredPlansTest::isForThisMachine));
    try (Model stored = Ingot.load(file, OPTIONS);
        Model planned = dynamic.load(OPTIONS)) {
      for (int length : new int[] {5, 7}) {
        Map<String, Tensor> inputs =
            Map.of("x", new RandomTensors(1).next(ElementType.F32, 1, length, 64));
        logged.clear();
        Map<String, Tensor> outputs = stored.run(inputs);
        assertThat(logged.stream().anyMatch(record -> record.getMessage().contains("makes a plan")))
            .isEqualTo(length != 5);
        assertThat(outputs).isEqualTo(planned.run(inputs));
      }
    }
  }

  /** The lengths cross each number of rows at which a paired matmul changes its tasks. */
  @Test
  void areKeptApartForProcessorsThatMultiplyInPairs() throws IOException {
    String graph =
        """
        graph net(x: f32[length, 256]) -> (y) {
          param gate: f32[1024, 256] = glorot(seed=1)
          param up: f32[1024, 256] = glorot(seed=2)
          param down: f32[96, 1024] = glorot(seed=3)
          y = linear(mul(silu(linear(x, gate)), linear(x, up)), down)
        }
        """;
    Compilation dynamic =
        Ingot.compile(GraphParser.parse(graph), Models.CHECKED.withTypicalDim("length", 40));
    Path file = folder.resolve("paired.jar");
    dynamic.writeJar(file);
    assertThat(plans(file))
        .anyMatch(plan -> plan.contains("avx2-paired-512k-2t"))
        .anyMatch(plan -> plan.contains("avx2-512k-2t"));
    try (Model stored = Ingot.load(file, OPTIONS);
        Model planned = dynamic.load(OPTIONS)) {
      Tensor rows = new RandomTensors(1).next(ElementType.F32, 8, 256);
      float[] expected = planned.run(Map.of("x", rows)).get("y").toFloatArray();
      for (int length : new int[] {40, 24, 104, 1032, 32}) {
        Map<String, Tensor> inputs = Map.of("x", repeated(rows.toFloatArray(), length, 256));
        Tensor y = stored.run(inputs).get("y");
        assertThat(y).isEqualTo(planned.run(inputs).get("y"));
        assertThat(Tolerance.standard().mismatch(repeated(expected, length, 96), y)).isEmpty();
      }
    }
  }

  @Test
  void leaveTheSurveysOfWeightsToPlansOfOtherSizes() throws IOException {
    Path file = folder.resolve("surveyed.jar");
    Compilation surveyed =
        Models.compile(
            """
            graph net(x: f32[n, length, 96]) -> (y) {
              param w: f32[800, 96] = glorot(seed=1)
              y = linear(x, w)
            }
            """);
    surveyed.writeJar(file);
    Map<String, Tensor> inputs = Map.of("x", new RandomTensors(1).next(ElementType.F32, 2, 20, 96));
    try (Model stored = Ingot.load(file, OPTIONS);
        Model planned = surveyed.load(OPTIONS)) {
      List<StoredSurveys.Survey> surveys = StoredSurveys.find(stored.getClass()).surveys();
      assertThat(surveys).hasSize(1);
      assertThat(MatrixSurvey.suitability(surveys.get(0).elements()))
          .isEqualTo(MatrixSurvey.Suitability.SUITS);
      assertThat(stored.run(inputs)).isEqualTo(planned.run(inputs));
    }
  }

  private static Tensor repeated(float[] values, int rows, int columns) {
    Tensor tensor = Tensor.zeros(ElementType.F32, rows, columns);
    for (int i = 0; i < tensor.elementCount(); i++) {
      tensor.setDouble(i, values[i % values.length]);
    }
    return tensor;
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void leaveOtherBatchesAndThreadCountsToThePlanner(int threads) {
    try (Model stored = Ingot.load(jar, OPTIONS.withThreads(threads));
        Model planned = compilation.load(OPTIONS.withThreads(threads))) {
      for (int batch : new int[] {1, 2, 1}) {
        assertThat(stored.run(inputs(batch))).isEqualTo(planned.run(inputs(batch)));
      }
    }
  }

  @Test
  void areNotRunIfTheyBelongToAnotherClass() throws IOException {
    List<String> plans = plans(jar);
    assumeTrue(plans.stream().anyMatch(StoredPlansTest::isForThisMachine));
    Path mixed = Files.copy(jar, folder.resolve("mixed.jar"));
    try (FileSystem entries = FileSystems.newFileSystem(mixed)) {
      byte[] forOneThread = Files.readAllBytes(entries.getPath(plans.get(0)));
      for (String plan : plans) {
        Files.write(entries.getPath(plan), forOneThread);
      }
    }
    try (Model stored = Ingot.load(mixed, OPTIONS);
        Model planned = compilation.load(OPTIONS)) {
      assertThat(stored.run(inputs(1))).isEqualTo(planned.run(inputs(1)));
    }
    assertThat(logged).anyMatch(record -> record.getMessage().contains("does not belong"));
  }

  private static boolean isForThisMachine(String plan) {
    return HostMachine.processor(2)
        .filter(cpu -> plan.contains(cpu.isa() + "-" + cpu.cacheBytes() / 1024 + "k-2t"))
        .isPresent();
  }

  private static List<String> plans(Path file) throws IOException {
    try (ZipFile zip = new ZipFile(file.toFile())) {
      return zip.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".plan")).toList();
    }
  }

  private static Map<String, Tensor> inputs(int batch) {
    Random random = new Random(batch);
    Tensor x = Tensor.zeros(ElementType.F32, batch, 3, 28, 28);
    for (int i = 0; i < x.elementCount(); i++) {
      x.setDouble(i, random.nextGaussian());
    }
    return Map.of("x", x, "ids", Tensor.of(random.longs(batch * 3L, 0, 10).toArray(), batch, 3));
  }
}
