package dev.ingot.samples;

import dev.ingot.samples.ocr.ReadCommand;
import dev.ingot.samples.search.SearchCommand;
import dev.ingot.samples.speech.SpeechCommand;
import dev.ingot.tensor.IngotException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The samples as one command, which {@code INGOT_MODULE=samples ./ingot} runs. */
@Command(
    name = "samples",
    subcommands = {SearchCommand.class, ReadCommand.class, SpeechCommand.class})
public final class Main {
  private static final int BAD_INPUT = 2;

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
    return new CommandLine(new Main())
        .setOut(out)
        .setErr(err)
        .setExpandAtFiles(false)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              if (!(failure instanceof IngotException)) {
                throw failure;
              }
              err.println(failure.getMessage());
              return BAD_INPUT;
            })
        .execute(args);
  }
}
