package dev.ingot.cli;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.check.TestFolder;
import dev.ingot.compiler.quantize.Calibration;
import dev.ingot.compiler.quantize.QuantizedModel;
import dev.ingot.compiler.quantize.Quantizer;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "quantize",
    description =
        "Makes a static int8 model from sample inputs, and reports its error against f32.")
final class QuantizeCommand extends Subcommand {
  @Mixin private ModelArgument model;

  @Option(
      names = "--calibration",
      paramLabel = "DIR",
      required = true,
      description = "Samples: .npy files, folders of NAME.npy, or test_data_set_N/input_K.pb.")
  private Path samples;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      required = true,
      description = "An .onnx, .ir or .jar file to write, or else a test folder.")
  private Path output;

  @Option(
      names = "--weight-bits",
      paramLabel = "N",
      description = "7, the default, or 8, which is more accurate but slower without VNNI.")
  private int weightBits = Quantizer.defaults().weightBits();

  @Option(
      names = "--class",
      paramLabel = "a.b.Name",
      description = "The class to generate, if OUT is a jar.")
  private @Nullable String className;

  @Mixin private LoadFlags loadFlags;
  @Mixin private CompileFlags compileFlags;

  @Override
  public Integer call() throws IOException {
    if (className != null && !output.toString().toLowerCase(Locale.ROOT).endsWith(".jar")) {
      throw new IngotException(output + ": is no jar, so --class would have no effect");
    }
    if (model.isJar()) {
      throw new IngotException(
          model.path() + ": is compiled already; quantize needs its source model");
    }
    CompileOptions options = compileFlags.options();
    Quantizer quantizer =
        new Quantizer(
            className == null ? options : options.withClassName(className),
            loadFlags.options(),
            weightBits);
    ModelFile file = model.read(options);
    Path written = Files.isDirectory(output) ? new TestFolder(output).model() : output;
    if (Files.exists(written) && Files.isSameFile(written, model.file())) {
      throw new IngotException(output + ": is the model itself; give -o another name");
    }
    QuantizedModel quantized = quantizer.quantize(file, Calibration.in(samples));
    ModelArgument.note(quantized.notices(), err());
    quantized.write(output);
    out().println("wrote " + output);
    out().println("layers in int8: " + quantized.layers());
    out().println("calibration samples: " + quantized.samples());
    quantized.errors().forEach(error -> out().println("error against f32 of " + error));
    return Main.SUCCESS;
  }
}
