package dev.ingot.runtime.aarch64;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** LLVM's tools for AArch64, as a second opinion. A test that misses one is skipped. */
final class Llvm {
  private static final int NEWEST = 30;

  /** Older releases model the Neoverse N1 as a Cortex-A57. */
  private static final int FIRST_WITH_N1 = 17;

  private Llvm() {}

  /** Returns the bytes of each instruction, in hexadecimal. */
  static List<String> assemble(List<String> instructions) {
    String listing =
        run(
            find("llvm-mc", 0),
            String.join("\n", instructions),
            "-triple=aarch64",
            "-mcpu=neoverse-n1",
            "-show-encoding");
    return Pattern.compile("encoding: \\[(.*)]")
        .matcher(listing)
        .results()
        .map(match -> match.group(1).replaceAll("0x|,", ""))
        .toList();
  }

  /** Returns the instructions of a kernel up to its {@code ret}, which the constants follow. */
  static List<String> disassemble(byte[] code) {
    String hex = HexFormat.ofDelimiter(" ").withPrefix("0x").formatHex(code);
    String ret = "0xc0 0x03 0x5f 0xd6";
    String listing =
        run(
            find("llvm-mc", 0),
            hex.substring(0, hex.indexOf(ret) + ret.length()),
            "-triple=aarch64",
            "-mcpu=neoverse-n1",
            "-disassemble");
    assertThat(listing).doesNotContain("warning");
    return listing.lines().map(String::strip).filter(line -> !line.startsWith(".")).toList();
  }

  /** Returns the cycles that one turn of a loop takes on a Neoverse N1, with its data in cache. */
  static double cycles(List<String> loop) {
    int turns = 100;
    String report =
        run(
            find("llvm-mca", FIRST_WITH_N1),
            String.join("\n", loop),
            "-mtriple=aarch64",
            "-mcpu=neoverse-n1",
            "-iterations=" + turns,
            "-all-views=false",
            "-summary-view");
    Matcher total = Pattern.compile("Total Cycles: +(\\d+)").matcher(report);
    assertThat(total.find()).as(report).isTrue();
    return Double.parseDouble(total.group(1)) / turns;
  }

  /** Finds a tool on the {@code PATH}, where Debian puts its release after its name. */
  private static Path find(String tool, int oldest) {
    Stream<String> numbered =
        IntStream.iterate(NEWEST, release -> release >= oldest, release -> release - 1)
            .mapToObj(release -> tool + "-" + release);
    Optional<Path> found =
        numbered
            .flatMap(Llvm::onPath)
            .findFirst()
            .or(() -> onPath(tool).filter(path -> release(path) >= oldest).findFirst());
    assumeTrue(
        found.isPresent(),
        "the PATH has no " + tool + (oldest > 0 ? " of LLVM " + oldest + " or later" : ""));
    return found.get();
  }

  private static Stream<Path> onPath(String name) {
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .map(folder -> Path.of(folder, name))
        .filter(Files::isExecutable);
  }

  private static int release(Path tool) {
    Matcher version = Pattern.compile("version (\\d+)").matcher(run(tool, "", "--version"));
    return version.find() ? Integer.parseInt(version.group(1)) : 0;
  }

  private static String run(Path tool, String input, String... arguments) {
    List<String> command = new ArrayList<>(List.of(tool.toString()));
    command.addAll(List.of(arguments));
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      // The tools read all their input before they write.
      process.getOutputStream().write(input.getBytes(StandardCharsets.UTF_8));
      process.getOutputStream().close();
      String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      assertThat(process.onExit().join().exitValue()).as(output).isZero();
      return output;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
