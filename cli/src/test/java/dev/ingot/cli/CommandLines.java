package dev.ingot.cli;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** Lets a test run the command in a folder of its own, for which a command line has {@code @}. */
public abstract class CommandLines {
  public record Result(int status, String out, String err) {}

  @TempDir protected Path folder;

  protected final Result ingot(String line) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] words =
        Stream.of(line.split(" "))
            .map(word -> word.replace("@", folder.toString()))
            .toArray(String[]::new);
    int status = Main.run(new PrintWriter(out, true), new PrintWriter(err, true), words);
    return new Result(status, out.toString(), err.toString());
  }
}
