package dev.ingot.runtime.schedule;

import dev.ingot.runtime.isa.Isa;

/**
 * What schedules of JIT kernels need to know of the machine.
 *
 * @param threads the size of the thread pool that will run them
 * @param cacheBytes the size of a core's second-level cache
 * @param hasSpareAdders whether its vector adders can work while all its multipliers do
 */
public record Processor(Isa isa, int threads, long cacheBytes, boolean hasSpareAdders) {
  /** Describes a processor without spare adders. */
  public Processor(Isa isa, int threads, long cacheBytes) {
    this(isa, threads, cacheBytes, false);
  }

  public Processor withoutSpareAdders() {
    return new Processor(isa, threads, cacheBytes);
  }
}
