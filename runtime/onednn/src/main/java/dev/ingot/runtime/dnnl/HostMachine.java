package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.cpu.HostCpu;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.thread.ThreadPool;
import java.util.Optional;

/** Describes the machine at hand to the planner. */
public final class HostMachine {
  /** The system property that, if it is {@code false}, leaves all kernels to oneDNN and Java. */
  public static final String JIT_PROPERTY = "ingot.routines";

  private HostMachine() {}

  /**
   * Describes this machine with the calling thread's thread pool, which must be the one that runs
   * the plan.
   */
  public static TargetMachine current() {
    return new TargetMachine(
        jit().flatMap(isa -> processor(ThreadPool.size())),
        new HostLibrary(),
        jit().flatMap(HostCpu::dotProduct));
  }

  /** Describes this processor with so many threads, if it gets JIT kernels. It loads no library. */
  public static Optional<Processor> processor(int threads) {
    return jit()
        .map(isa -> new Processor(isa, threads, HostCpu.cacheBytes(), HostCpu.hasSpareAdders()));
  }

  private static Optional<Isa> jit() {
    return Boolean.parseBoolean(System.getProperty(JIT_PROPERTY, "true"))
        ? HostCpu.isa()
        : Optional.empty();
  }
}
