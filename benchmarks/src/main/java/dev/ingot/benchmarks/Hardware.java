package dev.ingot.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Names the processor, with the extensions that decide which kernels either engine runs. */
final class Hardware {
  private static final List<String> EXTENSIONS =
      List.of("avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_tile");

  private Hardware() {}

  static String describe() {
    List<String> info = cpuInfo();
    List<String> parts = new ArrayList<>();
    parts.add(field(info, "model name").orElse(System.getProperty("os.arch")));
    parts.add(Runtime.getRuntime().availableProcessors() + " cores");
    List<String> flags = List.of(field(info, "flags").orElse("").split(" ", -1));
    EXTENSIONS.stream().filter(flags::contains).forEach(parts::add);
    return String.join(", ", parts);
  }

  private static List<String> cpuInfo() {
    try {
      return Files.readAllLines(Path.of("/proc/cpuinfo"));
    } catch (IOException notLinux) {
      return List.of();
    }
  }

  private static Optional<String> field(List<String> info, String name) {
    return info.stream()
        .filter(line -> line.startsWith(name))
        .map(line -> line.substring(line.indexOf(':') + 1).strip())
        .findFirst();
  }
}
