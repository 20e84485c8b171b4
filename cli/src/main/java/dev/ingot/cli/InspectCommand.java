package dev.ingot.cli;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.Printer;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "inspect", description = "Shows a model's graph or plan, or the story of one node.")
final class InspectCommand extends Subcommand {
  @Mixin private ModelArgument model;

  @Option(
      names = "--stage",
      paramLabel = "STAGE",
      description = "One of ${COMPLETION-CANDIDATES}. By default placed, and for --why planned.")
  private @Nullable Stage stage;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "One of ${COMPLETION-CANDIDATES}. By default, the extension of -o, or else ir.")
  private @Nullable Format format;

  @Option(
      names = "--why",
      paramLabel = "NODE",
      description = "Tells what became of a node or a value, and why.")
  private @Nullable String why;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "PATH",
      description =
          "Writes into a folder, or to a file with the format's extension. The IR gets its weights.")
  private @Nullable Path output;

  @Mixin private CompileFlags flags;
  @Mixin private MachineFlags machine;
  @Mixin private InputFlags inputs;

  @Override
  public Integer call() throws IOException {
    if (why != null && (format != null || output != null)) {
      throw new IngotException("--why prints text, so it goes with neither --format nor -o");
    }
    Stage last = stage != null ? stage : why == null ? Stage.PLACED : Stage.PLANNED;
    if (last != Stage.PLANNED && (machine.areGiven() || inputs.areGiven())) {
      throw new IngotException(
          "--cpu, --threads and --input say what to plan for, so they need --stage planned");
    }
    Inspection inspection = model.isJar() ? inspectJar(last) : inspectSource(last);
    Format chosen = format == null ? formatOfOutput() : format;
    if (why != null) {
      out().print(inspection.why(why));
    } else if (output == null) {
      out().print(chosen.render(inspection));
    } else {
      // A plan's text is no graph, so it must not take the place of one.
      String extension = last == Stage.PLANNED && chosen == Format.IR ? ".plan" : "." + chosen;
      if (extension.equals(".plan") && output.toString().endsWith(".ir")) {
        throw new IngotException(output + ": the planned stage is no graph; name a .plan file");
      }
      Path file =
          output.toString().endsWith(extension)
              ? output
              : output.resolve(Printer.fileStem(inspection.graph()) + extension);
      if (Files.exists(file) && Files.isSameFile(file, model.path())) {
        throw new IngotException(file + ": is the model itself; give -o another folder");
      }
      chosen.write(inspection, file);
      err().println("wrote " + file);
    }
    return ExitStatus.SUCCESS;
  }

  private Format formatOfOutput() {
    return Stream.of(Format.values())
        .filter(named -> output != null && output.toString().endsWith("." + named))
        .findFirst()
        .orElse(Format.IR);
  }

  private Inspection inspectJar(Stage last) {
    ModelJar jar = flags.openJar(model.path(), /* sizesInputs= */ last == Stage.PLANNED);
    Graph graph = jar.graph();

    Optional<Offload> offload = flags.withOffload(LoadOptions.defaults(), graph, err()).offload();
    Inspection placed =
        Inspection.ofPlaced(graph)
            .withLoader(load -> jar.load(offload.map(load::withOffload).orElse(load)));
    return last == Stage.PLANNED
        ? plan(placed, inputs.forJar(graph, flags.options().bindings()))
        : placed.upTo(last);
  }

  private Inspection inspectSource(Stage last) {
    CompileOptions options = flags.options();
    ModelFile file = model.read(options);
    if (last == Stage.PLANNED) {
      InputFlags.Given given = inputs.forSource(model, file, options);
      return plan(ModelArgument.compile(file, given.options(), err()).inspection(), given.inputs());
    }
    // Rewrites cannot change the first stage, and a faulty rule should not hide it.
    return ModelArgument.compile(
            file, last == Stage.IMPORTED ? options.withStopAfter(0) : options, err())
        .inspection()
        .upTo(last);
  }

  /** A story that nobody asked to be planned is still told if the model cannot be. */
  private Inspection plan(Inspection placed, Map<String, Tensor> given) {
    PlanOptions options = machine.options().withInputs(given);
    try {
      return placed.plan(options);
    } catch (IngotException unplanned) {
      if (stage != null || machine.areGiven() || inputs.areGiven()) {
        throw unplanned;
      }
      note("the story ends before planning: " + unplanned.getMessage());
      return placed;
    }
  }
}
