package dev.ingot.cli;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.compiler.check.Checker;
import dev.ingot.compiler.check.TestFolder;
import dev.ingot.compiler.check.Verdict;
import dev.ingot.compiler.check.Verdict.Outcome;
import dev.ingot.tensor.Tolerance;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "check", description = "Compares compiled models with the results in test folders.")
final class CheckCommand extends Subcommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "DIR",
      description = "A test folder, or a folder of them.")
  private List<Path> paths;

  @Option(names = "--rtol", paramLabel = "R", description = "Relative tolerance. By default, 1e-3.")
  private @Nullable Double relative;

  @Option(names = "--atol", paramLabel = "A", description = "Absolute tolerance. By default, 1e-4.")
  private @Nullable Double absolute;

  @Option(
      names = "--min-cosine",
      paramLabel = "C",
      description = "Compares by cosine similarity alone.")
  private @Nullable Double cosine;

  @Mixin private LoadFlags loadFlags;
  @Mixin private CompileFlags compileFlags;

  @Override
  public Integer call() {
    Checker checker = new Checker(compileFlags.options(), loadFlags.options(), tolerance());
    List<Outcome> outcomes = new ArrayList<>();
    for (TestFolder folder :
        paths.stream().flatMap(path -> TestFolder.findAll(path).stream()).toList()) {
      Verdict verdict =
          checker.check(folder, compiled -> compiled.inspection().notices().forEach(this::note));
      out().println(verdict);
      outcomes.add(verdict.outcome());
    }
    int failed = Collections.frequency(outcomes, Outcome.FAIL);
    int unsupported = Collections.frequency(outcomes, Outcome.UNSUPPORTED);
    err()
        .printf(
            "%d of %d pass; %d fail, %d unsupported%n",
            outcomes.size() - failed - unsupported, outcomes.size(), failed, unsupported);
    return failed > 0
        ? ExitStatus.MISMATCH
        : unsupported > 0 ? ExitStatus.BAD_INPUT : ExitStatus.SUCCESS;
  }

  private Tolerance tolerance() {
    if (cosine == null) {
      Tolerance.Elementwise usual = Tolerance.standard();
      return new Tolerance.Elementwise(
          Objects.requireNonNullElse(relative, usual.relative()),
          Objects.requireNonNullElse(absolute, usual.absolute()));
    }
    if (relative != null || absolute != null) {
      note(" --min-cosine compares by cosine alone, so --rtol and --atol do not apply");
    }
    return new Tolerance.Cosine(cosine);
  }
}
