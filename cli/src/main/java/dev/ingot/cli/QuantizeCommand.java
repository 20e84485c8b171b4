package dev.ingot.cli;

import static java.util.Objects.requireNonNullElse;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.check.TestFolder;
import dev.ingot.compiler.quantize.Calibration;
import dev.ingot.compiler.quantize.QuantizedModel;
import dev.ingot.compiler.quantize.Quantizer;
import dev.ingot.compiler.quantize.WeightQuantizer;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "quantize",
    description =
        "Makes a static int8 model from sample inputs, or one with 8-bit or 4-bit weights.")
final class QuantizeCommand extends Subcommand {
  @Mixin private ModelArgument model;

  @Option(
      names = "--calibration",
      paramLabel = "DIR",
      description = "Samples: .npy files, folders of NAME.npy, or test_data_set_N/input_K.pb.")
  private @Nullable Path samples;

  @Option(
      names = "--weights-only",
      description = "Rounds only the weights of linear layers and embeddings, without samples.")
  private boolean weightsOnly;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      required = true,
      description = "An .onnx, .ir or .jar file to write, or else a test folder.")
  private Path output;

  @Option(
      names = "--weight-bits",
      paramLabel = "N",
      description =
          "7, the default, or 8, which is more accurate but slower without VNNI. With --weights-only: 8, the default, or 4.")
  private @Nullable Integer weightBits;

  @Option(
      names = "--block-size",
      paramLabel = "N",
      description =
          "With --weights-only: the weights that share a scale, from 16 to 256; by default 32.")
  private @Nullable Integer blockSize;

  @Option(
      names = "--round-activations",
      description = "With --weights-only: layers round their inputs to 8 bits, which is faster.")
  private boolean roundsActivations;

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
    CompileOptions flags = compileFlags.options();
    CompileOptions options = className == null ? flags : flags.withClassName(className);
    Function<ModelFile, QuantizedModel> quantizer =
        weightsOnly ? weightsAlone(options) : calibrated(options);
    ModelFile file = model.read(options);
    Path written = Files.isDirectory(output) ? new TestFolder(output).model() : output;
    if (Files.exists(written) && Files.isSameFile(written, model.file())) {
      throw new IngotException(output + ": is the model itself; give -o another name");
    }
    QuantizedModel quantized = quantizer.apply(file);
    quantized.notices().forEach(this::note);
    quantized.write(output);
    out().println("wrote " + output);
    if (weightsOnly) {
      out().println("layers with quantised weights: " + quantized.layers());
    } else {
      out().println("layers in int8: " + quantized.layers());
      out().println("calibration samples: " + quantized.samples());
      quantized.errors().forEach(error -> out().println("error against f32 of " + error));
    }
    return ExitStatus.SUCCESS;
  }

  private Function<ModelFile, QuantizedModel> calibrated(CompileOptions options) {
    Path folder = samples;
    if (folder == null) {
      throw new IngotException("quantize needs --calibration DIR, or else --weights-only");
    }
    if (blockSize != null || roundsActivations) {
      throw new IngotException("--block-size and --round-activations need --weights-only");
    }
    int bits = requireNonNullElse(weightBits, Quantizer.defaults().weightBits());
    Quantizer quantizer = new Quantizer(options, loadFlags.options(), bits);
    return file -> quantizer.quantize(file, Calibration.in(folder));
  }

  private Function<ModelFile, QuantizedModel> weightsAlone(CompileOptions options) {
    if (samples != null) {
      throw new IngotException(
          "--weights-only runs no samples, so --calibration would have no effect");
    }
    if (loadFlags.areGiven()) {
      note("--weights-only runs no model, so --threads, --gpu and --cpu-fallback do not apply");
    }
    WeightQuantizer usual = WeightQuantizer.defaults();
    WeightQuantizer quantizer =
        new WeightQuantizer(
            options,
            requireNonNullElse(weightBits, usual.bits()),
            requireNonNullElse(blockSize, usual.blockSize()),
            roundsActivations);
    return file -> quantizer.quantize(file, model.file());
  }
}
