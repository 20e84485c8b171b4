package dev.ingot.cli;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import java.util.Comparator;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = "Prints a script that completes this command in bash and zsh.")
final class CompletionCommand extends Subcommand {
  @Spec private CommandSpec self;

  @Override
  public Integer call() {
    CommandSpec ingot = self.root();
    out().print(AutoComplete.bash(ingot.name(), withSortedFlags(ingot)));
    return ExitStatus.SUCCESS;
  }

  /** Reflection finds flags in an order that varies by run, and the script must be reproducible. */
  private static CommandLine withSortedFlags(CommandSpec command) {
    CommandSpec copy = CommandSpec.create().name(command.name());
    command.options().stream()
        .sorted(Comparator.comparing(OptionSpec::longestName))
        .forEach(flag -> copy.add(OptionSpec.builder(flag).scopeType(ScopeType.LOCAL).build()));
    command
        .positionalParameters()
        .forEach(parameter -> copy.add(PositionalParamSpec.builder(parameter).build()));
    CommandLine line = new CommandLine(copy);
    command
        .subcommands()
        .forEach((name, sub) -> line.addSubcommand(name, withSortedFlags(sub.getCommandSpec())));
    return line;
  }
}
