package dev.ingot.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Command;

class TerminalTest {
  @Command(name = "overflow")
  private static final class Overflow extends Subcommand {
    @Override
    public Integer call() {
      throw new StackOverflowError();
    }
  }

  @Test
  void reportsAnErrorAsAFaultAndNotAsAFailedComparison() {
    StringWriter text = new StringWriter();
    PrintWriter streams = new PrintWriter(text);
    assertThat(Terminal.execute(new CommandLine(new Overflow()), streams, streams))
        .isEqualTo(ExitStatus.FAULT);
    assertThat(text.toString()).contains("a fault in Ingot itself", "StackOverflowError");
  }
}
