package dev.ingot.benchmarks;

import dev.ingot.tensor.IngotException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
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
    exitCodeList = {"0:success", "1:the outputs differ", "2:bad input, or an engine failed"})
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
    System.exit(
        run(
            new PrintWriter(System.out, true, StandardCharsets.UTF_8),
            new PrintWriter(System.err, true, StandardCharsets.UTF_8),
            args));
  }

  static int run(PrintWriter out, PrintWriter err, String... args) {
    CommandLine line = new CommandLine(new Main()).setOut(out).setErr(err).setExpandAtFiles(false);
    line.setExecutionExceptionHandler(
        (failure, command, parsed) -> {
          if (failure instanceof IngotException) {
            err.println(failure.getMessage());
          } else {
            failure.printStackTrace(err);
          }
          return BAD_INPUT;
        });
    return line.execute(args);
  }
}
