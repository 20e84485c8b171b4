package dev.ingot.runtime.cpu;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.ffi.OperatingSystem;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The processor's features and cache, as the operating system or {@code cpuid} reports them.
 *
 * @param cacheBytes the size of a core's second-level cache, or 0 if that is unknown
 */
record CpuDescription(Set<CpuFeature> features, long cacheBytes) {
  private static final int AT_HWCAP = 16;
  private static final long HWCAP_ASIMDDP = 1 << 20;

  /** Reads Linux's files on an x86 processor, which needs no native code. */
  static Optional<CpuDescription> ofLinuxOnX86() {
    return firstLine("/proc/cpuinfo", "flags")
        .map(
            line -> {
              List<String> flags = List.of(line.split(" ", -1));
              Set<CpuFeature> features = EnumSet.allOf(CpuFeature.class);
              features.removeIf(feature -> !flags.contains(feature.flag));
              return new CpuDescription(features, linuxCacheBytes());
            });
  }

  /** Describes an ARM64 processor. Under emulation Linux's files would describe the real one. */
  static CpuDescription ofArm() {
    boolean isLinux = OperatingSystem.LINUX.isCurrent();
    // Every Mac with an ARM processor has the dot product.
    boolean dotProduct =
        isLinux
            ? (NativeFunction.ofC("getauxval").call(AT_HWCAP) & HWCAP_ASIMDDP) != 0
            : OperatingSystem.MACOS.isCurrent();
    return new CpuDescription(
        dotProduct ? Set.of(CpuFeature.DOT_PRODUCT) : Set.of(), isLinux ? linuxCacheBytes() : 0);
  }

  private static long linuxCacheBytes() {
    try {
      return firstLine("/sys/devices/system/cpu/cpu0/cache/index2/size", "")
          .map(size -> Long.parseLong(size.strip().replace("K", "")) << 10)
          .orElse(0L);
    } catch (NumberFormatException unknown) {
      return 0;
    }
  }

  private static Optional<String> firstLine(String file, String prefix) {
    try (BufferedReader lines =
        new BufferedReader(
            new InputStreamReader(new FileInputStream(file), StandardCharsets.UTF_8))) {
      String line = lines.readLine();
      while (line != null && !line.startsWith(prefix)) {
        line = lines.readLine();
      }
      return Optional.ofNullable(line);
    } catch (IOException unreadable) {
      return Optional.empty();
    }
  }
}
