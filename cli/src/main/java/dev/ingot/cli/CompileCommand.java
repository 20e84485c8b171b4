package dev.ingot.cli;

import dev.ingot.cli.table.StoreFlags;
import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.TuningReport;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "compile", description = "Compiles a model into a jar with one typed class.")
final class CompileCommand extends Subcommand {
  @Mixin private ModelArgument model;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "X.jar",
      required = true,
      description = "The jar to write.")
  private Path jar;

  @Option(
      names = "--class",
      paramLabel = "a.b.Name",
      description = "The class to generate. By default it is named after the model.")
  private @Nullable String className;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "The threads for each call that --tune tunes for. By default, all cores.")
  private @Nullable Integer threads;

  @Option(
      names = "--typical-dim",
      paramLabel = "NAME=SIZE",
      description = "Stores plans for this value of a size, which stays symbolic.")
  private Map<String, Long> typicalDims = new HashMap<>();

  @Option(
      names = "--gpu-architectures",
      paramLabel = "sm_NN",
      split = ",",
      description = "Makes machine code for only these of sm_75, sm_80, sm_86, sm_89 and sm_90.")
  private String @Nullable [] architectures;

  @Mixin private CompileFlags flags;
  @Mixin private TuneFlag tune;
  @Mixin private StoreFlags tables;

  @Override
  public Integer call() {
    if (!jar.toString().toLowerCase(Locale.ROOT).endsWith(".jar")) {
      throw new IngotException(jar + ": the file to write must end in .jar");
    }
    if (threads != null && !tune.isGiven()) {
      throw new IngotException(
          "compile takes --threads only for --tune; a model gets its threads when it is loaded");
    }
    CompileOptions options =
        className == null ? flags.options() : flags.options().withClassName(className);
    for (Map.Entry<String, Long> typical : typicalDims.entrySet()) {
      options = options.withTypicalDim(typical.getKey(), typical.getValue());
    }
    if (architectures != null) {
      options = options.withGpuArchitectures(architectures);
    }
    try (TableStore rows = tables.openIfGiven()) {
      compile(rows == null ? options : options.withTables(rows));
    }
    return ExitStatus.SUCCESS;
  }

  private void compile(CompileOptions options) {
    ModelFile file = model.read(options);
    Compilation compilation =
        tune.compile(
            file,
            options,
            tune.isGiven() ? samples(file, options.bindings()) : Map.of(),
            threads == null ? LoadOptions.defaults().threads() : threads,
            err());
    compilation.writeJar(jar);
    out().println("wrote " + jar + " with the class " + compilation.className());
    ModelJar.open(jar).gpuRequirements().ifPresent(out()::println);
    out().print(planned(compilation.inspection()).summary());
    compilation.tuning().map(TuningReport::summary).ifPresent(out()::print);
  }

  /**
   * Plans the jar that has been written, which spares a second run of javac. The jar runs anywhere,
   * so the plan is for AVX2, which nearly every x86 server has.
   */
  private Inspection planned(Inspection placed) {
    try {
      return placed
          .withLoader(load -> Ingot.load(jar, load.withOffload(Offload.NONE)))
          .plan(
              PlanOptions.defaults()
                  .withCpu(Cpu.AVX2)
                  .withInputs(SampleInputs.large(placed.graph())));
    } catch (IngotException unplanned) {
      note("the model is not checked for slow fallbacks: " + unplanned.getMessage());
      return placed;
    }
  }

  /** Returns a test folder's inputs, unless flags fix sizes, which those need not have. */
  private Map<String, Tensor> samples(ModelFile file, Bindings fixed) {
    if (!fixed.dims().isEmpty() || !fixed.shapes().isEmpty()) {
      return Map.of();
    }
    Map<String, Tensor> samples = new HashMap<>(model.testInputs(file));
    samples.keySet().removeAll(fixed.constants().keySet());
    return samples;
  }
}
