package dev.ingot.contracts.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.contracts.manual.Shell.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine;

/** Checks the commands of an {@code sh} block as far as that can be done without running them. */
final class Script {
  /** Programs of others, whose arguments are not checked. */
  private static final Set<String> FOREIGN =
      Set.of("cd", "git", "java", "keytool", "ln", "mkdir", "npm", "source", "tar", "tr");

  /** The folder that the archive of the check on hardware unpacks to. */
  private static final String GPU_CHECK = "gpu-check/";

  private Script() {}

  static void check(FencedBlock block, Path folder) throws IOException, InterruptedException {
    List<Call> calls = Shell.calls(block.text(), folder);
    assertThat(calls).isNotEmpty();
    for (Call call : calls) {
      String program = call.program();
      List<String> arguments = call.arguments();
      if (call.isLauncher()) {
        parse(call.module(), arguments);
      } else if (program.equals("benchmarks/compare")) {
        parse("benchmarks", arguments);
      } else if (program.equals("spark-submit")) {
        assertThat(arguments).containsSequence("--class", dev.ingot.cli.Main.class.getName());
        parse("cli", arguments.subList(arguments.indexOf("job"), arguments.size()));
      } else if (program.equals("mvn")) {
        checkMaven(arguments);
      } else if (!FOREIGN.contains(program)) {
        String script = program.startsWith(GPU_CHECK) ? "runtime/cuda/" + program : program;
        assertThat(ManualPage.ROOT.resolve(script)).as("a script of the project").isExecutable();
      }
    }
  }

  private static void parse(String module, List<String> arguments) {
    String[] words = arguments.toArray(String[]::new);
    CommandLine line =
        switch (module) {
          case "cli" -> dev.ingot.cli.Main.commandLine(words);
          case "samples" -> new CommandLine(dev.ingot.samples.Main.class);
          case "benchmarks" -> new CommandLine(dev.ingot.benchmarks.Main.class);
          default -> throw new AssertionError("no command is in the module " + module);
        };
    line.parseArgs(words);
  }

  /** The module must exist, and have the tests that are named and the properties that are set. */
  static void checkMaven(List<String> arguments) throws IOException {
    if (!arguments.contains("-pl")) {
      return;
    }
    for (String module : arguments.get(arguments.indexOf("-pl") + 1).split(",")) {
      assertThat(ManualPage.ROOT.resolve(module).resolve("pom.xml")).exists();
    }
    for (String word : arguments) {
      if (word.startsWith("-Dtest=")) {
        String name = word.replaceAll(".*[=.]|#.*", "").replace("*", ".*") + "\\.java";
        assertThat(tests(arguments)).as(word).anyMatch(file -> named(file, name));
      } else if (word.startsWith("-Dingot.")) {
        String property = '"' + word.replaceAll("^-D|=.*", "") + '"';
        assertThat(reads(tests(arguments), property)).as("a test reads %s", property).isTrue();
      }
    }
  }

  private static List<Path> tests(List<String> arguments) throws IOException {
    Path module = ManualPage.ROOT.resolve(arguments.get(arguments.indexOf("-pl") + 1));
    try (Stream<Path> files = Files.walk(module.resolve("src/test/java"))) {
      return files.filter(Files::isRegularFile).toList();
    }
  }

  private static boolean named(Path file, String pattern) {
    return file.getFileName().toString().matches(pattern);
  }

  private static boolean reads(List<Path> sources, String property) throws IOException {
    for (Path source : sources) {
      if (Files.readString(source).contains(property)) {
        return true;
      }
    }
    return false;
  }
}
