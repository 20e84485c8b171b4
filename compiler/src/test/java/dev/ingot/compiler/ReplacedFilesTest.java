package dev.ingot.compiler;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** No code runs on the weights or the rows of a file that has taken the place of its own. */
class ReplacedFilesTest {
  private static final String FOREIGN = " of models.Net: does not belong to this class";
  private static final Map<String, Tensor> X = Map.of("x", Tensor.of(new float[] {10}, 1));
  private static final Map<String, Tensor> IDS = Map.of("ids", Tensor.keys(new long[] {7}, 1, 1));

  @TempDir Path folder;

  /** The ways in which an application has a model on its class path. */
  enum Packaging {
    OWN_JAR,
    COMPRESSED_JAR,
    FOLDER;

    void deploy(Compilation model, Path target) throws IOException {
      Path jar = target.resolveSibling("built.jar");
      model.writeJar(this == OWN_JAR ? target : jar);
      if (this == OWN_JAR) {
        return;
      }
      try (ZipFile built = new ZipFile(jar.toFile())) {
        if (this == FOLDER) {
          for (ZipEntry entry : Collections.list(built.entries())) {
            AtomicFile.write(
                target.resolve(entry.getName()), built.getInputStream(entry)::transferTo);
          }
          return;
        }
        AtomicFile.write(
            target,
            out -> {
              try (ZipOutputStream zip = new ZipOutputStream(out)) {
                for (ZipEntry entry : Collections.list(built.entries())) {
                  zip.putNextEntry(new ZipEntry(entry.getName()));
                  built.getInputStream(entry).transferTo(zip);
                }
              }
            });
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void refusesTheWeightsOfANewerBuildWhichANewLoaderTakes(Packaging packaging) throws Exception {
    Path deployed = folder.resolve("net");
    packaging.deploy(net("add", 1), deployed);
    try (URLClassLoader serving = loaderOf(deployed);
        URLClassLoader late = loaderOf(deployed);
        Model loaded = load(serving, LoadOptions.defaults())) {
      late.loadClass("models.Net");
      packaging.deploy(net("mul", 2), deployed);

      assertThat(result(loaded, X)).isEqualTo(11);
      LoadOptions offloaded =
          LoadOptions.defaults()
              .withOffload(Offload.of(ParameterOffload.toDisk(folder).withMaxInCpu(0)));
      for (URLClassLoader loader : new URLClassLoader[] {serving, late}) {
        for (LoadOptions options : new LoadOptions[] {LoadOptions.defaults(), offloaded}) {
          assertThatThrownBy(() -> load(loader, options))
              .isInstanceOf(IngotException.class)
              .hasMessageStartingWith("Net.weights" + FOREIGN);
        }
      }
      try (URLClassLoader fresh = loaderOf(deployed);
          Model next = load(fresh, LoadOptions.defaults())) {
        assertThat(result(next, X)).isEqualTo(20);
      }
    }
  }

  @Test
  void refusesTheRowsOfANewerBuildWhichANewLoaderTakes() throws Exception {
    Path jar = folder.resolve("net.jar");
    writeWithRow(jar, 1);
    try (URLClassLoader serving = loaderOf(jar);
        Model loaded = load(serving, LoadOptions.defaults())) {
      float row = writeWithRow(jar, -1);
      assertThat(result(loaded, IDS)).isNotEqualTo(row);
      try (Model next = Ingot.load(jar, LoadOptions.defaults())) {
        assertThat(result(next, IDS)).isEqualTo(row);
      }
      assertThatThrownBy(() -> load(serving, LoadOptions.defaults()))
          .hasMessageStartingWith("Net.tables" + FOREIGN);
    }
  }

  @Test
  void loadsAJarThoughTheClassPathHasAClassOfItsName() {
    Path jar = folder.resolve("net.jar");
    net("add", 1, getClass().getName()).writeJar(jar);
    try (Model model = Ingot.load(jar, LoadOptions.defaults())) {
      assertThat(result(model, X)).isEqualTo(11);
    }
  }

  @Test
  void refusesToReadWeightsFromAnOnnxFileThatHasBeenReplaced() throws IOException {
    String graph = "graph g(x: f32[1]) -> (y) { param w: f32[99999] = %s y = add(x, w) }";
    Path file = folder.resolve("net.onnx");
    Path next = folder.resolve("next.onnx");
    AtomicFile.write(file, OnnxWriter.model(GraphParser.parse(graph.formatted("glorot(seed=1)"))));
    AtomicFile.write(next, OnnxWriter.model(GraphParser.parse(graph.formatted("glorot(seed=2)"))));
    Compilation compiled = Ingot.compile(file);
    Files.move(next, file, REPLACE_EXISTING);
    assertThatThrownBy(() -> compiled.writeJar(folder.resolve("net.jar")))
        .hasMessageContaining("net.onnx: has changed since the model was read");
  }

  @Test
  void refusesToReadWeightsFromAnNpyFileThatHasBeenReplaced() {
    Path file = folder.resolve("net.ir");
    AtomicFile.write(
        file, "graph g(x: f32[1]) -> (y) { param w: f32[2] = file(\"w.npy\") y = add(x, w) }");
    Npy.write(folder.resolve("w.npy"), Tensor.of(new float[] {1, 2}, 2));
    Compilation compiled = Ingot.compile(file);
    Npy.write(folder.resolve("w.npy"), Tensor.of(new float[] {3, 4}, 2));
    assertThatThrownBy(compiled::load)
        .hasMessageContaining("w.npy: has changed since the model was read");
  }

  private static Compilation net(String op, int weight) {
    return net(op, weight, "models.Net");
  }

  private static Compilation net(String op, int weight, String className) {
    String graph = "graph g(x: f32[1]) -> (y) { param w: f32[2] = [%d, 5] y = %s(x, w) }";
    return Ingot.compile(
        GraphParser.parse(graph.formatted(weight, op)),
        CompileOptions.defaults().withClassName(className));
  }

  /** Returns the weight that the row of the key 7 has. */
  private static float writeWithRow(Path jar, float gradient) {
    String graph =
        "graph net(ids: u64[n, *]) -> (y) { table t: f32[1] y = embedding_bag(t, ids, combine=\"sum\") }";
    try (TableStore store = TableStore.embedded()) {
      store.sparse("t", 1).push(new Push(1, 1).add(7, 0, gradient));
      Ingot.compile(GraphParser.parse(graph), CompileOptions.defaults().withTables(store))
          .writeJar(jar);
      return store.sparse("t").pull(7)[0];
    }
  }

  private static URLClassLoader loaderOf(Path entry) throws IOException {
    return new URLClassLoader(new URL[] {entry.toUri().toURL()}, Model.class.getClassLoader());
  }

  private static Model load(ClassLoader loader, LoadOptions options) throws ClassNotFoundException {
    return ModelJar.instantiate(loader.loadClass("models.Net"), options);
  }

  private static float result(Model model, Map<String, Tensor> inputs) {
    return model.run(inputs).get("y").toFloatArray()[0];
  }
}
