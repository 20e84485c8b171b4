package dev.ingot.compiler.quantize;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.check.TestFolder;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jetbrains.annotations.ApiStatus;

/** What a {@link Quantizer} or a {@link WeightQuantizer} makes, and its error on any samples. */
public final class QuantizedModel {
  private final Graph graph;
  private final CompileOptions options;
  private final int layers;
  private final SampleResults results;
  private final List<String> notices;

  /** The files beside the original that a folder needs too. */
  private final List<Path> settings;

  QuantizedModel(
      Graph graph,
      CompileOptions options,
      int layers,
      SampleResults results,
      List<String> notices,
      List<Path> settings) {
    this.graph = graph;
    this.options = options;
    this.layers = layers;
    this.results = results;
    this.notices = notices;
    this.settings = settings;
  }

  /**
   * Returns the graph. Callers must not change it.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Graph graph() {
    return graph;
  }

  /** Returns how many convolutions and linear layers are quantised. */
  public int layers() {
    return layers;
  }

  /** Returns how many samples the ranges and the errors come from. */
  public int samples() {
    return results.samples();
  }

  /** Returns the error of each output on the calibration samples. */
  public List<OutputError> errors() {
    return results.errors();
  }

  /** Returns the {@linkplain Inspection#notices notices} about the original model. */
  public List<String> notices() {
    return notices;
  }

  /** Compiles the quantised model. */
  public Compilation compile() {
    return Ingot.compile(graph, options);
  }

  /**
   * Writes an {@code .onnx}, an {@code .ir} or a {@code .jar} file, whole or not at all. Any other
   * name is taken for a test folder, which gets a {@code model.onnx}. If it has no data set yet, it
   * gets the first sample, if there was one, with the original's results.
   */
  public void write(Path path) {
    String name = path.toString().toLowerCase(Locale.ROOT);
    if (name.endsWith(".jar")) {
      compile().writeJar(path);
    } else if (name.endsWith(".ir")) {
      if (options.tables().isPresent()) {
        throw new UnsupportedException(
            path + ": cannot hold the rows of tables, though a .jar can");
      }
      Format.IR.write(Inspection.ofPlaced(graph), path);
    } else if (name.endsWith(".onnx")) {
      AtomicFile.write(path, onnx(path));
    } else {
      writeFolder(new TestFolder(path));
    }
  }

  /** The model goes last, since it is what makes the folder a test folder. */
  private void writeFolder(TestFolder folder) {
    Path path = folder.path();
    if (Files.exists(path) && !Files.isDirectory(path)) {
      throw new IngotException(
          path + ": is a file, but only .onnx, .ir and .jar name one; any other name is a folder");
    }
    AtomicFile.Contents model = onnx(path);
    for (Path file : settings) {
      Path copy = path.resolve(file.getFileName());
      if (!Files.exists(copy)) {
        AtomicFile.write(copy, out -> Files.copy(file, out));
      }
    }
    if (samples() > 0 && (!Files.exists(path) || folder.dataSets().isEmpty())) {
      results.writeExample(graph, path.resolve("test_data_set_0"));
    }
    AtomicFile.write(folder.model(), model);
  }

  private AtomicFile.Contents onnx(Path path) {
    try {
      return OnnxWriter.model(graph);
    } catch (UnsupportedException e) {
      String others = options.tables().isPresent() ? "a .jar" : "an .ir or a .jar";
      throw new UnsupportedException(
          path + ": cannot be written, though " + others + " can: " + e.getMessage());
    }
  }
}
