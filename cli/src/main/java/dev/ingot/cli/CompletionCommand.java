package dev.ingot.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = "Prints a script that completes this command in bash and zsh.")
final class CompletionCommand extends Subcommand {
  @Spec private CommandSpec self;

  @Override
  public Integer call() {
    CommandSpec ingot = self.root();
    out().print(AutoComplete.bash(ingot.name(), ingot.commandLine()));
    return Main.SUCCESS;
  }
}
