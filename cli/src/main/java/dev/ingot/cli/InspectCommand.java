package dev.ingot.cli;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.flag.Flag;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.offload.OffloadPlan;
import dev.ingot.ir.Stage;
import dev.ingot.ir.text.Printer;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "inspect", description = "Shows a model's graph, or the story of one node.")
final class InspectCommand extends Subcommand {
  @Mixin private ModelArgument model;

  @Option(
      names = "--stage",
      paramLabel = "STAGE",
      description = "One of ${COMPLETION-CANDIDATES}. By default, the last.")
  private Stage stage = Stage.PLACED;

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

  @Override
  public Integer call() throws IOException {
    if (why != null && (format != null || output != null)) {
      throw new IngotException("--why prints text, so it goes with neither --format nor -o");
    }
    Inspection inspection = inspection().upTo(stage);
    Format chosen = format == null ? formatOfOutput() : format;
    if (why != null) {
      out().print(inspection.why(why));
    } else if (output == null) {
      out().print(chosen.render(inspection));
    } else {
      String extension = "." + chosen;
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
    return Main.SUCCESS;
  }

  private Format formatOfOutput() {
    return Stream.of(Format.values())
        .filter(named -> output != null && output.toString().endsWith("." + named))
        .findFirst()
        .orElse(Format.IR);
  }

  private Inspection inspection() {
    CompileOptions options = flags.options();
    if (model.isJar()) {
      flags.checkSuitJar(model.path(), Set.of(Flag.TARGET, Flag.OFFLOAD, Flag.MEMORY));
      Inspection placed = Inspection.ofPlaced(ModelJar.open(model.path()).graph());
      flags.checkTarget(model.path());
      return flags.offloadOf(placed, err()).map(OffloadPlan::inspection).orElse(placed);
    }
    // Rewrites cannot change the first stage, and a faulty rule should not hide it.
    return ModelArgument.compile(
            model.read(), stage == Stage.IMPORTED ? options.withStopAfter(0) : options, err())
        .inspection();
  }
}
