package dev.ingot.runtime.tuning;

import dev.ingot.runtime.dnnl.HostMachine;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The machine on which a model was tuned. The choices hold for no other.
 *
 * @param instructions the instruction set of the JIT kernels, or {@code none}
 * @param threads the size of their thread pool, or 0 if there are no JIT kernels and so nothing to
 *     choose
 */
public record TunedMachine(String processor, String instructions, int threads) {
  /** Describes this processor and the calling thread's thread pool. */
  static TunedMachine current() {
    return HostMachine.current()
        .jit()
        .map(found -> new TunedMachine(processorName(), found.isa().toString(), found.threads()))
        .orElseGet(() -> new TunedMachine(processorName(), "none", 0));
  }

  /** Virtual machines give many processors one name, so the model's number is part of it. */
  private static String processorName() {
    String architecture = System.getProperty("os.arch");
    try (Stream<String> lines =
        Files.lines(Path.of("/proc/cpuinfo"), StandardCharsets.ISO_8859_1)) {
      Map<String, String> first =
          lines
              .takeWhile(line -> !line.isBlank())
              .map(line -> line.split(":", 2))
              .filter(field -> field.length == 2)
              .collect(Collectors.toMap(f -> f[0].strip(), f -> f[1].strip(), (a, b) -> a));
      return first.containsKey("model name")
          ? "%s (family %s, model %s)"
              .formatted(first.get("model name"), first.get("cpu family"), first.get("model"))
          : architecture;
    } catch (IOException notLinux) {
      return architecture;
    }
  }

  @Override
  public String toString() {
    return threads == 0
        ? processor + ", without JIT kernels"
        : "%s, %s, %s"
            .formatted(processor, instructions, threads == 1 ? "1 thread" : threads + " threads");
  }
}
