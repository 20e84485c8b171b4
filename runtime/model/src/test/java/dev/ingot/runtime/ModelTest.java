package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ModelTest {
  static final byte[] WEIGHTS =
      ModelLoader.weights(List.of(Tensor.of(new float[] {1, 0, 0, 1, 1, 1}, 3, 2)));
  static final List<TensorSpec> INPUTS =
      List.of(
          TensorSpec.of("x", F32, Axis.named("n"), Axis.fixed(2)),
          TensorSpec.of("b", F32, Axis.named("n")));

  @TempDir Path folder;

  static void record(ProgramBuilder k) {
    Value x = k.input(0);
    k.recorder().requireAtLeast(x.size(0), 1, "node y needs a row");
    k.output(
        k.linear(x, k.weight("w", F32, WeightFormat.HEADER_BYTES, 3, 2), null)
            .then(Binary.ADD, k.input(1).reshaped(x.size(0), 1))
            .as("y"));
  }

  private static Model load(URL url, byte[] bytes, LoadOptions options) {
    return new ModelLoader(url, bytes).load(Model.VERSION, INPUTS, 1, options, ModelTest::record);
  }

  static Model load() {
    return load(null, WEIGHTS, LoadOptions.defaults());
  }

  static void assertComputes(Model model, int rows) {
    float[] x = new float[2 * rows];
    float[] b = new float[rows];
    float[] y = new float[3 * rows];
    for (int row = 0; row < rows; row++) {
      System.arraycopy(new float[] {row, 2}, 0, x, 2 * row, 2);
      b[row] = 10;
      System.arraycopy(new float[] {row + 10, 12, row + 12}, 0, y, 3 * row, 3);
    }
    assertThat(model.run(Map.of("x", Tensor.of(x, rows, 2), "b", Tensor.of(b, rows))))
        .isEqualTo(Map.of("y0", Tensor.of(y, rows, 3)));
  }

  static Stream<Arguments> badInputs() {
    Tensor b = Tensor.zeros(F32, 1);
    return Stream.of(
        Arguments.of(
            Map.of("x", Tensor.zeros(F32, 1, 3), "b", b),
            "input x: expected f32[n, 2], but got f32[1, 3]"),
        Arguments.of(
            Map.of("x", Tensor.zeros(F32, 2), "b", b),
            "input x: expected f32[n, 2], but got f32[2]"),
        Arguments.of(
            Map.of("x", Tensor.zeros(ElementType.I64, 1, 2), "b", b),
            "input x: expected f32[n, 2], but got i64[1, 2]"),
        Arguments.of(
            Map.of("x", Tensor.zeros(F32, 4, 2), "b", b),
            "input b: expected f32[n], but got f32[1], while n is 4 in input x"),
        Arguments.of(Map.of("b", b), "input x: expected f32[n, 2], but it is missing"),
        Arguments.of(Map.of("z", b), "there is no input z: the inputs are [x, b]"),
        Arguments.of(
            Map.of("x", Tensor.zeros(F32, 0, 2), "b", Tensor.zeros(F32, 0)),
            "node y needs a row: 0 is less than 1 for the inputs x: f32[0, 2], b: f32[0]"));
  }

  @ParameterizedTest
  @MethodSource("badInputs")
  void refusesBadInputAndStaysUsable(Map<String, Tensor> inputs, String message) {
    try (Model model = load()) {
      assertThatThrownBy(() -> model.run(inputs))
          .isInstanceOf(IngotException.class)
          .hasMessage(message);
      assertComputes(model, 2);
    }
  }

  @Test
  void refusesNull() {
    try (Model model = load();
        Call call = model.begin()) {
      assertThatThrownBy(call::run).hasMessage("input x: expected f32[n, 2], but it is missing");
    }
  }

  @Test
  void refusesModelFromNewerIngot() {
    assertThatThrownBy(
            () ->
                new ModelLoader(null, WEIGHTS)
                    .load(Model.VERSION + 1, INPUTS, 1, LoadOptions.defaults(), ModelTest::record))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("compiled by a newer Ingot");
  }

  @Test
  void servesMoreShapesThanItKeepsPlansFor() {
    try (Model model = load()) {
      IntStream.concat(IntStream.rangeClosed(1, 300), IntStream.of(1, 100, 299))
          .forEach(rows -> assertComputes(model, rows));
    }
  }

  @Test
  void servesManyCallersOnFewStreams() {
    try (Model model = load(null, WEIGHTS, LoadOptions.defaults().withStreams(2).withThreads(1))) {
      List<CompletableFuture<Void>> callers =
          IntStream.range(0, 8)
              .mapToObj(
                  caller ->
                      onNewThread(
                          () ->
                              IntStream.range(0, 100)
                                  .forEach(i -> assertComputes(model, 1 + (caller + i) % 7))))
              .toList();
      callers.forEach(CompletableFuture::join);
    }
  }

  @Test
  void closeRacingWithCallsGivesEachAResultOrARefusal() {
    for (int round = 0; round < 20; round++) {
      Model model = load(null, WEIGHTS, LoadOptions.defaults().withStreams(2).withThreads(1));
      Runnable caller =
          () ->
              assertThatThrownBy(
                      () -> Stream.generate(() -> 2).forEach(rows -> assertComputes(model, rows)))
                  .hasMessageEndingWith("is closed");
      List<CompletableFuture<Void>> callers =
          Stream.generate(() -> onNewThread(caller)).limit(5).toList();
      assertComputes(model, 2);
      model.close();
      callers.forEach(CompletableFuture::join);
    }
  }

  @Test
  void closeWaitsForRunningCallAndRefusesLaterOnes() {
    CompletableFuture<Void> started = new CompletableFuture<>();
    CompletableFuture<Void> mayFinish = new CompletableFuture<>();
    Model model =
        new ModelLoader(null, WEIGHTS)
            .load(
                Model.VERSION,
                INPUTS,
                1,
                LoadOptions.defaults(),
                k -> {
                  started.complete(null);
                  mayFinish.join();
                  record(k);
                });
    CompletableFuture<Void> call = onNewThread(() -> assertComputes(model, 3));
    started.join();
    Thread closer = new Thread(model::close);
    closer.start();
    while (closer.getState() != Thread.State.WAITING) {
      assertThat(closer.isAlive()).isTrue();
      Thread.yield();
    }
    mayFinish.complete(null);
    call.join();
    model.close();
    assertThatThrownBy(() -> assertComputes(model, 3))
        .isInstanceOf(IngotException.class)
        .hasMessageEndingWith("is closed");
  }

  @Test
  void endsTheWorkerOfModelThatIsCollected() throws InterruptedException {
    CompletableFuture<Thread> worker = new CompletableFuture<>();
    WeakReference<Model> model =
        runOnce(
            k -> {
              worker.complete(Thread.currentThread());
              record(k);
            });
    for (int attempt = 0; attempt < 600 && worker.join().isAlive(); attempt++) {
      System.gc();
      worker.join().join(100);
    }
    assertThat(model.get()).isNull();
    assertThat(worker.join().isAlive()).isFalse();
  }

  private static WeakReference<Model> runOnce(Consumer<ProgramBuilder> body) {
    Model model =
        new ModelLoader(null, WEIGHTS).load(Model.VERSION, INPUTS, 1, LoadOptions.defaults(), body);
    assertComputes(model, 1);
    return new WeakReference<>(model);
  }

  @ParameterizedTest
  @CsvSource({"true, 1", "true, 70000", "false, 1"})
  void readsWeightsFromJar(boolean stored, int otherEntries) throws IOException {
    Path jar = folder.resolve("my model.jar");
    try (ZipOutputStream zip =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
      for (int i = 0; i < otherEntries; i++) {
        zip.putNextEntry(storedEntry("other" + i, new byte[0]));
      }
      zip.putNextEntry(
          stored ? storedEntry("a b/model.weights", WEIGHTS) : new ZipEntry("a b/model.weights"));
      zip.write(WEIGHTS);
    }
    URL url = URI.create("jar:" + jar.toUri() + "!/a%20b/model.weights").toURL();
    assertThat(opened(url)).isEqualTo("FileWeights");
    try (Model model = load(url, null, LoadOptions.defaults())) {
      assertComputes(model, 2);
    }
  }

  private static String opened(URL url) {
    try (Model model = load(url, null, LoadOptions.defaults());
        Weights weights = Weights.open(model.getClass(), "model.weights")) {
      return weights.getClass().getSimpleName();
    }
  }

  private static ZipEntry storedEntry(String name, byte[] bytes) {
    CRC32 checksum = new CRC32();
    checksum.update(bytes);
    ZipEntry entry = new ZipEntry(name);
    entry.setMethod(ZipEntry.STORED);
    entry.setSize(bytes.length);
    entry.setCrc(checksum.getValue());
    return entry;
  }

  @Test
  void readsWeightBeyondFourGibibytes() throws IOException {
    long offset = 5L << 30;
    Path file = folder.resolve("model.weights");
    // The file has a hole, so it takes next to no space.
    try (FileChannel channel =
        FileChannel.open(
            file,
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.SPARSE,
            StandardOpenOption.WRITE)) {
      channel.write(ByteBuffer.wrap(WeightFormat.header(offset + 1)));
      channel.write(ByteBuffer.wrap(new byte[] {42}), offset);
    }
    try (Model model =
        new ModelLoader(file.toUri().toURL(), null)
            .load(
                Model.VERSION,
                List.of(),
                1,
                LoadOptions.defaults(),
                k -> k.output(k.weight("far", ElementType.U8, offset)))) {
      assertThat(model.run(Map.of()).values().iterator().next().getLong(0)).isEqualTo(42);
    }
  }

  @Test
  void refusesMissingOrDamagedWeights() throws IOException {
    byte[] cut = Arrays.copyOf(WEIGHTS, 100);
    URL file = Files.write(folder.resolve("cut"), cut).toUri().toURL();
    LoadOptions options = LoadOptions.defaults();
    assertThatThrownBy(() -> load(null, null, options))
        .hasMessageEndingWith("is not on the class path");
    assertThatThrownBy(() -> load(null, new byte[70], options))
        .hasMessageEndingWith("is no Ingot weights file");
    assertThatThrownBy(() -> load(null, cut, options))
        .hasMessageEndingWith("it ends before the 128 bytes that it declares");
    assertThatThrownBy(() -> load(file, null, options))
        .hasMessageEndingWith("declares 128 bytes, but has 100");
    try (Model model = load(null, ModelLoader.weights(List.of()), options)) {
      assertThatThrownBy(() -> assertComputes(model, 1))
          .hasMessageStartingWith("weight w: its 24 bytes at offset 64 lie outside");
    }
  }

  @Test
  void namesTheInterruptThatEndsLoading() throws IOException {
    URL file = Files.write(folder.resolve("whole"), WEIGHTS).toUri().toURL();
    onNewThread(
            () -> {
              Thread.currentThread().interrupt();
              assertThatThrownBy(() -> load(file, null, LoadOptions.defaults()))
                  .hasMessageEndingWith("a thread was interrupted while it read them");
            })
        .join();
  }

  private static CompletableFuture<Void> onNewThread(Runnable task) {
    return CompletableFuture.runAsync(task, work -> new Thread(work).start());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "2 | a newer Ingot wrote these weights: their format is 2, and this one reads up to 1",
        "0 | has a damaged header"
      })
  void refusesWeightsOfAnotherFormat(byte version, String message) {
    byte[] weights = WEIGHTS.clone();
    weights[Long.BYTES] = version;
    assertThatThrownBy(() -> new ModelLoader(null, weights).openWeights())
        .isInstanceOf(IngotException.class)
        .hasMessageEndingWith(message);
  }
}
