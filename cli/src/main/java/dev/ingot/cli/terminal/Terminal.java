package dev.ingot.cli.terminal;

import dev.ingot.patterns.UnsoundRewriteException;
import dev.ingot.tensor.IngotException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** How a command meets its user: the standard streams, the words for a failure, and the status. */
public final class Terminal {
  private Terminal() {}

  public static PrintWriter out() {
    return writer(FileDescriptor.out);
  }

  public static PrintWriter err() {
    return writer(FileDescriptor.err);
  }

  /** Tells the user something that is neither a result nor a failure. */
  public static void note(PrintWriter err, String text) {
    err.println("note: " + text);
  }

  /** Runs one command line, and returns its exit status. */
  public static int execute(CommandLine line, PrintWriter out, PrintWriter err, String... args) {
    line.setOut(out).setErr(err);
    line.setParameterExceptionHandler(Terminal::explainUsage);
    line.setExecutionExceptionHandler((failure, command, parsed) -> explain(failure, err));
    try {
      int status = line.execute(args);
      // A reader such as `head` may have left on purpose, so this is a status without a message.
      return out.checkError() && status == ExitStatus.SUCCESS ? ExitStatus.BAD_INPUT : status;
    } catch (OutOfMemoryError e) {
      err.println("out of memory; give Java more, as in INGOT_JAVA_OPTS=-Xmx16g");
      return ExitStatus.BAD_INPUT;
    } catch (Error failure) {
      return explain(failure, err);
    } finally {
      out.flush();
      err.flush();
    }
  }

  private static int explain(Throwable failure, PrintWriter err) {
    if (failure instanceof IngotException) {
      err.println(failure.getMessage());
      return failure instanceof UnsoundRewriteException
          ? ExitStatus.MISMATCH
          : ExitStatus.BAD_INPUT;
    }
    err.println("This is a fault in Ingot itself. Please report it, with what follows.");
    failure.printStackTrace(err);
    return ExitStatus.FAULT;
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
    return ExitStatus.BAD_INPUT;
  }

  private static PrintWriter writer(FileDescriptor stream) {
    return new PrintWriter(new FileOutputStream(stream), true, StandardCharsets.UTF_8);
  }
}
