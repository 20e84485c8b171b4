package dev.ingot.runtime.schedule;

import dev.ingot.runtime.dnnl.Host;
import dev.ingot.runtime.dnnl.Team;
import dev.ingot.runtime.x86.Isa;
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

  /** Describes this machine and the calling thread's team, if routines can be generated for it. */
  public static Optional<Processor> current() {
    return Host.isa()
        .filter(isa -> Boolean.parseBoolean(System.getProperty(ROUTINES, "true")))
        .map(isa -> new Processor(isa, Team.size(), Host.cacheBytes()));
  }
}
