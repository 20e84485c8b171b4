package dev.ingot.runtime.schedule;

import dev.ingot.runtime.isa.Isa;

/**
 * What schedules of JIT kernels need to know of the machine.
 *
 * @param threads the size of the thread pool that will run them
 * @param cacheBytes the size of a core's second-level cache
 */
public record Processor(Isa isa, int threads, long cacheBytes) {}
