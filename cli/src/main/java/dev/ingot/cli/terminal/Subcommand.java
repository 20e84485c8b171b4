package dev.ingot.cli.terminal;

import java.io.PrintWriter;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** A subcommand, with the streams that it writes to. It returns its exit status. */
public abstract class Subcommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  protected final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  protected final void note(String text) {
    Terminal.note(err(), text);
  }

  protected final PrintWriter err() {
    return spec.commandLine().getErr();
  }
}
