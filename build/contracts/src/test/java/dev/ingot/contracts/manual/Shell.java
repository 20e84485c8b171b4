package dev.ingot.contracts.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Has bash take a script apart, with a function in the place of every program that it names. */
final class Shell {
  /** Each function prints one line: the launcher's module, then its words, separated by tabs. */
  private static final String RECORDER =
      """
      set -e
      exec 3>&1 >/dev/null
      record() { local IFS=$'\\t'; printf '%s\\t%s\\n' "${INGOT_MODULE:-cli}" "$*" >&3; echo WORD; }
      for name in "${@:2}"; do
        case $name:$(type -t "$name") in
          cd:* | source:* | *:file | *:) eval "function $name { record $name \\"\\$@\\"; }" ;;
        esac
      done
      PATH=/nowhere
      eval "$1"
      wait
      """;

  private static final Pattern NAME = Pattern.compile("(?<![\\w./-])[./]*[a-zA-Z][\\w./-]*");

  /**
   * A call of a program.
   *
   * @param module whose command {@code ./ingot} would start
   */
  record Call(String module, String program, List<String> arguments) {
    boolean isLauncher() {
      return program.equals("ingot") || program.endsWith("/ingot");
    }
  }

  private Shell() {}

  /** Returns the calls that a script would make, none of which is made. */
  static List<Call> calls(String script, Path folder) throws IOException, InterruptedException {
    Stream<String> names = NAME.matcher(script).results().map(MatchResult::group).distinct();
    ProcessBuilder builder =
        new ProcessBuilder(
            Stream.concat(Stream.of("bash", "-c", RECORDER, "manual", script), names).toList());
    // A script may redirect into the home folder.
    builder.environment().keySet().retainAll(List.of("PATH"));
    builder.environment().put("HOME", folder.toString());
    Process bash = builder.directory(folder.toFile()).redirectErrorStream(true).start();
    String printed = new String(bash.getInputStream().readAllBytes(), UTF_8);
    assertThat(bash.waitFor()).as(printed).isZero();
    return printed
        .lines()
        .map(line -> List.of(line.split("\t")))
        .map(words -> new Call(words.get(0), words.get(1), words.subList(2, words.size())))
        .toList();
  }
}
