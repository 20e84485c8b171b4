package dev.ingot.contracts.manual;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.contracts.manual.Checkout.Outcome;
import dev.ingot.contracts.manual.Shell.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs a {@code console} block. Its commands are {@code ./ingot} and {@code cat}, and in what they
 * print {@code ...} stands for any text in a line, or by itself for any lines. One that fails must
 * be followed by {@code echo $?}.
 */
final class Transcript {
  private static final String STATUS = "echo $?";

  private Transcript() {}

  static void replay(FencedBlock block, Checkout checkout)
      throws IOException, InterruptedException {
    assertThat(block.text()).startsWith("$ ");
    int status = 0;
    for (String step : block.text().substring(2).split("(?m)^\\$ ")) {
      String[] parts = step.split("(?<!\\\\)\n", 2);
      Outcome outcome;
      if (parts[0].equals(STATUS)) {
        outcome = new Outcome(0, status + "\n");
      } else {
        assertThat(status).as("the status before `%s`", parts[0]).isZero();
        outcome = run(parts[0], checkout);
      }
      assertThat(outcome.printed())
          .withFailMessage("$ %s%nprints:%n%s", parts[0], outcome.printed())
          .matches(pattern(parts[1]));
      status = outcome.status();
    }
    assertThat(status).as("the last status").isZero();
  }

  private static Outcome run(String command, Checkout checkout)
      throws IOException, InterruptedException {
    List<Call> calls = Shell.calls(command, checkout.root());
    assertThat(calls).as("the programs in `%s`", command).hasSize(1);
    Call call = calls.get(0);
    if (call.program().equals("cat") && call.arguments().size() == 1) {
      return new Outcome(0, Files.readString(checkout.root().resolve(call.arguments().get(0))));
    }
    assertThat(call.isLauncher() && call.module().equals("cli"))
        .as("a transcript can run `%s`", command)
        .isTrue();
    Outcome outcome = checkout.ingot(call.arguments());
    // How often progress is told depends on the machine's speed.
    return new Outcome(outcome.status(), outcome.printed().replaceAll("(?m)^.*: \\d+%.*\n", ""));
  }

  private static String pattern(String shown) {
    return Stream.of(shown.split("(?m)^\\.\\.\\.\n", -1))
        .map(lines -> Stream.of(lines.split("\\.\\.\\.", -1)).map(Pattern::quote))
        .map(pieces -> pieces.collect(joining(".*")))
        .collect(joining("(?s:.*)"));
  }
}
