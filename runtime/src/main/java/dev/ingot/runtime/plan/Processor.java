package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.Library;
import dev.ingot.runtime.dnnl.Team;
import dev.ingot.runtime.x86.Isa;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What schedules of generated routines need to know of the machine.
 *
 * @param threads the size of the team that will run them
 * @param cacheBytes the size of a core's second-level cache
 */
public record Processor(Isa isa, int threads, long cacheBytes) {
  /** The system property that, if it is {@code false}, leaves all kernels to oneDNN and Java. */
  public static final String ROUTINES = "ingot.routines";

  private static final long CACHE_BYTES = readCacheBytes();

  /** Describes this machine and the calling thread's team, if routines can be generated for it. */
  public static Optional<Processor> current() {
    return Library.isa()
        .filter(isa -> Boolean.parseBoolean(System.getProperty(ROUTINES, "true")))
        .map(isa -> new Processor(isa, Team.size(), CACHE_BYTES));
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
