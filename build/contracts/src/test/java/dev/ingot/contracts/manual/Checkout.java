package dev.ingot.contracts.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.cli.Main;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A scratch folder with a copy of the samples, in which commands run. A JVM cannot change its
 * working folder, so they all run in one further JVM that starts there.
 */
final class Checkout implements AutoCloseable {
  /** Follows what a command prints, and is followed by its exit status. */
  private static final String END = "\u0004";

  private static final Set<String> NO_SAMPLES = Set.of("src", "target", "out");

  /** What a command printed, on both streams. */
  record Outcome(int status, String printed) {}

  private final Path root;
  private final Process jvm;
  private final PrintWriter requests;
  private final BufferedReader replies;

  Checkout(Path root) throws IOException {
    this.root = root;
    ProcessBuilder builder =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "--enable-native-access=ALL-UNNAMED",
            Commands.class.getName());
    if (Runtime.version().feature() >= 24) {
      // As the launcher does.
      builder.command().add(1, "--sun-misc-unsafe-memory-access=allow");
    }
    builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    // The JVM announces these among the first command's output.
    builder.environment().keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
    jvm = builder.directory(root.toFile()).redirectErrorStream(true).start();
    requests = new PrintWriter(jvm.outputWriter(UTF_8), true);
    replies = jvm.inputReader(UTF_8);
  }

  Path root() {
    return root;
  }

  /** Leaves the samples, as the project has them, and nothing else. */
  void reset() throws IOException {
    try (Stream<Path> old = Files.walk(root)) {
      for (Path file : old.skip(1).sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
    copy(ManualPage.ROOT.resolve("samples"), root.resolve("samples"));
  }

  private static void copy(Path from, Path to) throws IOException {
    Files.copy(from, to);
    if (Files.isDirectory(from)) {
      try (Stream<Path> entries = Files.list(from)) {
        for (Path entry : entries.toList()) {
          if (!NO_SAMPLES.contains(entry.getFileName().toString())) {
            copy(entry, to.resolve(entry.getFileName()));
          }
        }
      }
    }
  }

  Path write(String name, String text) throws IOException {
    Path file = root.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  Outcome ingot(List<String> arguments) throws IOException {
    requests.println(String.join("\t", arguments));
    StringBuilder printed = new StringBuilder();
    for (String line = replies.readLine(); line != null; line = replies.readLine()) {
      String[] parts = line.split(END, 2);
      printed.append(parts[0]);
      if (parts.length > 1) {
        return new Outcome(Integer.parseInt(parts[1]), printed.toString());
      }
      printed.append('\n');
    }
    throw new IOException("the JVM of the commands has ended:\n" + printed);
  }

  /** Runs a command that must succeed. */
  void ingot(String... arguments) throws IOException {
    Outcome outcome = ingot(List.of(arguments));
    assertThat(outcome.status()).as("%s", outcome.printed()).isZero();
  }

  @Override
  public void close() {
    jvm.destroyForcibly().onExit().join();
  }

  /** Runs each line of its input as the arguments of {@code ingot}, separated by tabs. */
  static final class Commands {
    private Commands() {}

    public static void main(String[] none) {
      PrintWriter out = new PrintWriter(System.out, true, UTF_8);
      new BufferedReader(new InputStreamReader(System.in, UTF_8))
          .lines()
          .forEach(line -> out.println(END + Main.run(out, out, line.split("\t"))));
    }
  }
}
