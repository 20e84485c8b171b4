package dev.ingot.runtime.dnnl;

import com.sun.jna.Platform;
import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.isa.Isa;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What Linux tells of the processor. Asking oneDNN instead would load 90 MB of code, which a plan
 * of JIT kernels never needs.
 */
public final class Host {
  private static final Set<String> AVX2_FLAGS = Set.of("avx2", "fma");
  private static final Set<String> AVX512_FLAGS =
      Set.of("avx512f", "avx512dq", "avx512bw", "avx512vl");
  private static final Optional<Isa> ISA = findIsa();
  private static final long CACHE_BYTES = readCacheBytes();

  private Host() {}

  /**
   * Returns the instructions for JIT kernels, which call Linux and follow its convention for
   * x86-64. They keep to any limit that the environment sets for oneDNN.
   */
  public static Optional<Isa> isa() {
    return ISA;
  }

  /** Returns how this system calls generated code. */
  public static CallingConvention callingConvention() {
    return Platform.isWindows() ? CallingConvention.WINDOWS : CallingConvention.UNIX;
  }

  /** Returns the size of a core's second-level cache. */
  public static long cacheBytes() {
    return CACHE_BYTES;
  }

  private static Optional<Isa> findIsa() {
    if (Platform.isLinux() && Platform.ARCH.equals("aarch64")) {
      return Optional.of(Isa.NEON);
    }
    if (!Platform.isLinux() || !Platform.ARCH.equals("x86-64")) {
      return Optional.empty();
    }
    Map<String, String> environment = System.getenv();
    String limit =
        environment
            .getOrDefault("ONEDNN_MAX_CPU_ISA", environment.getOrDefault("DNNL_MAX_CPU_ISA", ""))
            .toLowerCase(Locale.ROOT);
    List<String> flags = readFlags();
    if (!flags.containsAll(AVX2_FLAGS) || limit.equals("sse41") || limit.equals("avx")) {
      return Optional.empty();
    }
    return Optional.of(
        flags.containsAll(AVX512_FLAGS) && !limit.startsWith("avx2") ? Isa.AVX512 : Isa.AVX2);
  }

  private static List<String> readFlags() {
    try (BufferedReader lines = Files.newBufferedReader(Path.of("/proc/cpuinfo"))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        if (line.startsWith("flags")) {
          return List.of(line.split(" ", -1));
        }
      }
      return List.of();
    } catch (IOException unknown) {
      return List.of();
    }
  }

  private static long readCacheBytes() {
    try {
      String size = Files.readString(Path.of("/sys/devices/system/cpu/cpu0/cache/index2/size"));
      // Some virtual machines report nonsense, so the size stays within that of real cores.
      return Math.max(256, Math.min(2048, Long.parseLong(size.strip().replace("K", "")))) << 10;
    } catch (IOException | NumberFormatException unknown) {
      return 1 << 20;
    }
  }
}
