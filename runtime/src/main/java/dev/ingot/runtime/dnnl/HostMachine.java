package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.x86.Isa;
import java.util.Optional;

/** Describes the machine at hand to the planner. */
public final class HostMachine {
  /** The system property that, if it is {@code false}, leaves all kernels to oneDNN and Java. */
  public static final String ROUTINES = "ingot.routines";

  private HostMachine() {}

  /**
   * Describes this machine with the calling thread's OpenMP team, which must be the one that runs
   * the plan.
   */
  public static TargetMachine current() {
    Optional<Isa> isa = Host.isa();
    boolean generates =
        isa.isPresent() && Boolean.parseBoolean(System.getProperty(ROUTINES, "true"));
    return new TargetMachine(
        generates
            ? Optional.of(new Processor(isa.get(), Team.size(), Host.cacheBytes()))
            : Optional.empty(),
        new HostLibrary());
  }
}
