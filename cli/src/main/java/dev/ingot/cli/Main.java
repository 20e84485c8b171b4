package dev.ingot.cli;

import dev.ingot.cli.table.ServeCommand;
import dev.ingot.cli.table.TableCommand;
import dev.ingot.cli.terminal.Terminal;
import dev.ingot.executor.work.OlderLibraries;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The {@code ingot} command. Results go to standard output, and all else to standard error. */
@Command(
    name = "ingot",
    description = "Compiles neural networks ahead of time into Java classes.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.ManifestVersion.class,
    subcommands = {
      CompileCommand.class,
      RunCommand.class,
      GenerateCommand.class,
      InspectCommand.class,
      CheckCommand.class,
      BenchCommand.class,
      QuantizeCommand.class,
      JobCommand.class,
      GoldenCommand.class,
      TableCommand.class,
      ServeCommand.class,
      ClasspathCommand.class,
      CompletionCommand.class
    },
    exitCodeListHeading = "%nExit status:%n",
    exitCodeList = {
      "0:success",
      "1:a comparison failed",
      "2:bad input",
      "3:a fault in Ingot itself"
    })
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    boolean isHidden = args.length > 0 && args[0].equals("job") && OlderLibraries.comeFirst();
    System.exit(
        isHidden
            ? OwnJarsFirst.run(Terminal.out(), Terminal.err(), args)
            : run(Terminal.out(), Terminal.err(), args));
  }

  /** Returns a parser for these arguments. The operations of tables are added only if needed. */
  public static CommandLine commandLine(String... args) {
    CommandLine line = new CommandLine(new Main());
    if (args.length > 0 && List.of("table", "completion").contains(args[0])) {
      TableCommand.addOperations(Objects.requireNonNull(line.getSubcommands().get("table")));
    }
    GroupedHelp.install(line);
    return line.setCaseInsensitiveEnumValuesAllowed(true).setExpandAtFiles(false);
  }

  /** Returns the whole command, with the operations that most command lines do without. */
  public static CommandLine commandLine() {
    return commandLine("table");
  }

  /** Runs one command line, and returns its exit status. */
  public static int run(PrintWriter out, PrintWriter err, String... args) {
    return Terminal.execute(commandLine(args), out, err, args);
  }

  /** Reads the version from the jar's manifest. */
  static final class ManifestVersion implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"ingot " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
