package dev.ingot.cli;

import dev.ingot.patterns.UnsoundRewriteException;
import dev.ingot.tensor.IngotException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code ingot} command. Results go to standard output, and all else to standard error. */
@Command(
    name = "ingot",
    description = "Compiles neural networks ahead of time into Java classes.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    versionProvider = Main.Version.class,
    subcommands = {
      CompileCommand.class,
      RunCommand.class,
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
  static final int SUCCESS = 0;
  static final int MISMATCH = 1;
  static final int BAD_INPUT = 2;
  static final int FAULT = 3;

  private Main() {}

  public static void main(String[] args) {
    System.exit(run(writer(FileDescriptor.out), writer(FileDescriptor.err), args));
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

  /** Runs one command line, and returns its exit status. */
  public static int run(PrintWriter out, PrintWriter err, String... args) {
    CommandLine line = commandLine(args).setOut(out).setErr(err);
    line.setParameterExceptionHandler(Main::explainUsage);
    line.setExecutionExceptionHandler((failure, command, parsed) -> explain(failure, err));
    try {
      int status = line.execute(args);
      // A reader such as `head` may have left on purpose, so this is a status without a message.
      return out.checkError() && status == SUCCESS ? BAD_INPUT : status;
    } catch (OutOfMemoryError e) {
      err.println("out of memory; give Java more, as in INGOT_JAVA_OPTS=-Xmx16g");
      return BAD_INPUT;
    } finally {
      out.flush();
      err.flush();
    }
  }

  /**
   * Returns the whole command, with the operations that {@link #run} leaves out to start sooner.
   */
  public static CommandLine commandLine() {
    CommandLine line = new CommandLine(new Main());
    TableCommand.addOperations(Objects.requireNonNull(line.getSubcommands().get("table")));
    return line;
  }

  private static int explain(Exception failure, PrintWriter err) {
    if (failure instanceof IngotException) {
      err.println(failure.getMessage());
      return failure instanceof UnsoundRewriteException ? MISMATCH : BAD_INPUT;
    }
    err.println("This is a fault in Ingot itself. Please report it, with what follows.");
    failure.printStackTrace(err);
    return FAULT;
  }

  private static int explainUsage(ParameterException mistake, String[] args) {
    CommandLine command = mistake.getCommandLine();
    PrintWriter err = command.getErr();
    err.println(mistake.getMessage());
    if (args.length == 0) {
      command.usage(err);
    } else if (!UnmatchedArgumentException.printSuggestions(mistake, err)) {
      err.println("See `" + command.getCommandSpec().qualifiedName() + " --help`.");
    }
    return BAD_INPUT;
  }

  private static PrintWriter writer(FileDescriptor stream) {
    return new PrintWriter(new FileOutputStream(stream), true, StandardCharsets.UTF_8);
  }

  /** Reads the version from the jar's manifest. */
  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"ingot " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
