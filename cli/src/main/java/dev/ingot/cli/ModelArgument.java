package dev.ingot.cli;

import dev.ingot.cli.terminal.Terminal;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.check.TestFolder;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Parameters;

/** The model that a subcommand works on. */
final class ModelArgument {
  @Parameters(
      index = "0",
      paramLabel = "MODEL",
      description = "An .onnx or .ir file, a .model checkpoint, a test folder or a compiled .jar.")
  private Path path;

  Path path() {
    return path;
  }

  boolean isJar() {
    return isJar(path);
  }

  static boolean isJar(Path file) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".jar");
  }

  Optional<TestFolder> testFolder() {
    if (Files.isDirectory(path) && !TestFolder.isAt(path)) {
      throw new IngotException(path + ": a folder given as a model must hold a model.onnx");
    }
    return Files.isDirectory(path) ? Optional.of(new TestFolder(path)) : Optional.empty();
  }

  Path file() {
    return testFolder().map(TestFolder::model).orElse(path);
  }

  ModelFile read(CompileOptions options) {
    return ModelFile.read(file(), options.outputs());
  }

  /** Returns the inputs of a test folder's first data set, or none for any other model. */
  Map<String, Tensor> testInputs(ModelFile file) {
    return testFolder()
        .flatMap(folder -> folder.dataSets().stream().findFirst())
        .map(data -> data.inputs(file))
        .orElse(Map.of());
  }

  /** Compiles a model, and passes on the notices about it. */
  static Compilation compile(ModelFile file, CompileOptions options, PrintWriter err) {
    Compilation compilation = Ingot.compile(file, options);
    compilation.inspection().notices().forEach(notice -> Terminal.note(err, notice));
    return compilation;
  }
}
