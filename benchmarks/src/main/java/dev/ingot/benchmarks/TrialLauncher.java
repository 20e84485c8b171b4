package dev.ingot.benchmarks;

import ai.onnxruntime.OrtSession;
import dev.ingot.benchmarks.trial.Engine;
import dev.ingot.benchmarks.trial.Figure;
import dev.ingot.benchmarks.trial.Protocol;
import dev.ingot.benchmarks.trial.Trial;
import dev.ingot.benchmarks.trial.TrialFolder;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Compiles the model, and starts each trial in a new JVM with only what its engine needs. */
final class TrialLauncher {
  private static final String CLASS = "models.Compared";

  private final Workload workload;
  private final TrialFolder exchange;
  private final Path jar;

  TrialLauncher(Workload workload, TrialFolder exchange) {
    this.workload = workload;
    this.exchange = exchange;
    this.jar = exchange.folder().resolve("model.jar");
  }

  /** Runs {@code ingot compile}, so that {@code flags} may be any that it takes. */
  void compile(Map<String, Long> fixed, List<String> flags, PrintWriter err) {
    List<String> line = new ArrayList<>(List.of("compile", "-o", jar.toString(), "--class", CLASS));
    line.add(workload.file().toAbsolutePath().toString());
    fixed.forEach((symbol, size) -> line.add("--dim=" + symbol + "=" + size));
    workload
        .constants()
        .forEach(
            (name, tensor) -> {
              Path file = exchange.folder().resolve("constant" + line.size() + ".npy");
              Npy.write(file, tensor);
              line.add("--const=" + name + "=" + file);
            });
    line.addAll(flags);
    PrintWriter summary = new PrintWriter(Writer.nullWriter());
    if (dev.ingot.cli.Main.run(summary, err, line.toArray(String[]::new)) != 0) {
      throw new IngotException(workload.file() + ": was not compiled");
    }
  }

  /** Runs one trial to its end, and returns what it measured. */
  Map<Figure, Double> run(Engine engine, Protocol protocol)
      throws IOException, InterruptedException {
    protocol.write(exchange.protocol());
    Process trial =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                classPath(engine),
                Trial.class.getName(),
                engine.name(),
                engine == Engine.INGOT ? CLASS : workload.file().toString(),
                exchange.folder().toString(),
                Long.toString(System.currentTimeMillis()))
            .redirectErrorStream(true)
            .start();
    try {
      String printed = new String(trial.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      if (trial.waitFor() != 0) {
        throw new IngotException(
            "%s: failed on %s: %s".formatted(workload.file(), engine, printed.strip()));
      }
      return exchange.readFigures();
    } finally {
      trial.destroy();
    }
  }

  /** The script names the runtime's jars. Without it, a trial gets those of this process. */
  private String classPath(Engine engine) {
    String runtime =
        System.getProperty("ingot.runtime.classpath", System.getProperty("java.class.path"));
    return engine == Engine.INGOT
        ? String.join(File.pathSeparator, home(Trial.class), jar.toString(), runtime)
        : String.join(
            File.pathSeparator, home(Trial.class), home(Tensor.class), home(OrtSession.class));
  }

  private static String home(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString();
    } catch (URISyntaxException e) {
      throw new IllegalStateException("cannot find where " + type + " lies", e);
    }
  }
}
