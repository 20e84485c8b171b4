package dev.ingot.benchmarks;

import dev.ingot.cli.terminal.Terminal;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The {@code compare} command. Results go to standard output, and progress to standard error. */
@Command(
    name = "compare",
    description = "Times an ONNX model on Ingot and on ONNX Runtime for Java.",
    subcommands = {
      LatencyCommand.class,
      ThroughputCommand.class,
      StreamCommand.class,
      ColdStartCommand.class,
      EmbeddingsCommand.class,
      TablesCommand.class,
      JobsCommand.class,
      OverlapCommand.class
    },
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:success",
      "1:the outputs differ",
      "2:bad input, or an engine failed",
      "3:any other failure"
    })
public final class Main {
  static final int SUCCESS = 0;
  static final int MISMATCH = 1;
  static final int BAD_INPUT = 2;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  private Main() {}

  public static void main(String[] args) {
    System.exit(run(Terminal.out(), Terminal.err(), args));
  }

  static int run(PrintWriter out, PrintWriter err, String... args) {
    return Terminal.execute(new CommandLine(new Main()).setExpandAtFiles(false), out, err, args);
  }
}
