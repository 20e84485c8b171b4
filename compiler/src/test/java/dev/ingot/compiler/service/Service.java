package dev.ingot.compiler.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.text.GraphParser;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A compiled model, and new JVMs that use it. */
final class Service {
  static final String CLASS = "a.b.Net";

  /** The transposed convolution runs on oneDNN, and the rest on Ingot's JIT kernels. */
  static final String GRAPH =
      """
      graph net(x: f32[n, 3, h, w]) -> (y) {
        param w1: f32[32, 3, 3, 3] = glorot(seed=1)
        param w2: f32[32, 32, 3, 3] = glorot(seed=2)
        param w3: f32[32, 16, 3, 3] = glorot(seed=3)
        param w4: f32[2048, 16] = glorot(seed=4)
        a = relu(conv(x, w1, strides=[2, 2], pads=[1, 1, 1, 1]))
        b = relu(add(conv(a, w2, pads=[1, 1, 1, 1]), a))
        c = reduce_mean(conv_transpose(b, w3, strides=[2, 2]), axes=[2, 3])
        y = softmax(linear(reshape(c, shape=[n, 16]), w4), axis=1)
      }
      """;

  private Service() {}

  static Compilation compile() {
    return Ingot.compile(GraphParser.parse(GRAPH), CompileOptions.defaults().withClassName(CLASS));
  }

  /** Returns the folders and jars that a compiled model needs. */
  static List<Path> runtime() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> entry.matches(".*([/-](runtime|ops|tensor)/|bytedeco|/jna/).*"))
        .map(Path::of)
        .toList();
  }

  /** Runs a class of these tests, and returns all that it printed. */
  static String run(List<String> flags, List<Path> classPath, Class<?> main, String... args)
      throws Exception {
    List<String> line =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED"));
    line.addAll(flags);
    Path tests = Path.of(main.getProtectionDomain().getCodeSource().getLocation().toURI());
    line.add("-cp");
    line.add(
        Stream.concat(Stream.of(tests), classPath.stream())
            .map(Path::toString)
            .collect(Collectors.joining(File.pathSeparator)));
    line.add(main.getName());
    line.addAll(List.of(args));
    Process process = new ProcessBuilder(line).redirectErrorStream(true).start();
    try {
      String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      assertThat(process.waitFor()).as(printed).isZero();
      return printed;
    } finally {
      process.destroy();
    }
  }
}
