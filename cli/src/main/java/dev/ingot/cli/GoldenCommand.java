package dev.ingot.cli;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.golden.GoldenFile;
import dev.ingot.patterns.UnsoundRewriteException;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "golden",
    description = "Compares compiled graphs and plans with those that .golden files expect.")
final class GoldenCommand extends Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "A .golden file, or a folder of them.")
  private List<Path> paths;

  @Option(names = "--update", description = "Rewrites each expectation that does not hold.")
  private boolean update;

  @Mixin private CompileFlags flags;
  @Mixin private MachineFlags machine;

  @Override
  public Integer call() {
    CompileOptions options = flags.options();
    List<Path> files = paths.stream().flatMap(path -> GoldenFile.findAll(path).stream()).toList();
    List<Integer> statuses = files.stream().map(file -> run(file, options)).toList();
    return statuses.contains(ExitStatus.MISMATCH)
        ? ExitStatus.MISMATCH
        : statuses.contains(ExitStatus.BAD_INPUT) ? ExitStatus.BAD_INPUT : ExitStatus.SUCCESS;
  }

  private int run(Path file, CompileOptions options) {
    try {
      GoldenFile.Result result = GoldenFile.read(file).run(options, machine.options());
      Optional<String> diff = result.diff();
      if (diff.isPresent() && !update) {
        out().println("FAIL " + file + " (--update accepts the new text)");
        out().print(diff.get());
        return ExitStatus.MISMATCH;
      }
      result.update();
      out().println((diff.isPresent() ? "UPDATED " : "PASS ") + file);
      return ExitStatus.SUCCESS;
    } catch (IngotException e) {
      boolean unsound = e instanceof UnsoundRewriteException;
      out().println((unsound ? "FAIL " : "ERROR ") + file);
      err().println(e.getMessage());
      return unsound ? ExitStatus.MISMATCH : ExitStatus.BAD_INPUT;
    }
  }
}
