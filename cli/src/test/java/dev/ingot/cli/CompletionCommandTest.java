package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CompletionCommandTest {
  @Test
  void listsFlagsInAFixedOrder() {
    StringWriter out = new StringWriter();
    assertThat(Main.run(new PrintWriter(out), new PrintWriter(out), "completion")).isZero();
    List<List<String>> flags =
        out.toString()
            .lines()
            .filter(line -> line.contains("local arg_opts="))
            .map(line -> Stream.of(line.split("'")).filter(word -> word.startsWith("--")).toList())
            .toList();
    assertThat(flags)
        .anyMatch(ofCommand -> ofCommand.contains("--dim"))
        .allSatisfy(ofCommand -> assertThat(ofCommand).isSorted());
  }
}
