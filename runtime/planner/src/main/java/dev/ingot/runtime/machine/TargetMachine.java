package dev.ingot.runtime.machine;

import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.primitive.PrimitiveLibrary;
import dev.ingot.runtime.schedule.Processor;
import java.util.Optional;

/**
 * All that the planner knows of a machine. Equal programs get equal schedules for equal machines.
 *
 * @param jit the instruction set, the cache and the threads that JIT kernels are generated for. It
 *     is empty where Ingot generates none.
 * @param dotProduct how JIT kernels multiply bytes. It is empty where they cannot.
 */
public record TargetMachine(
    Optional<Processor> jit, PrimitiveLibrary oneDnn, Optional<DotProduct> dotProduct) {
  /** Describes a machine without JIT kernels for int8. */
  public TargetMachine(Optional<Processor> jit, PrimitiveLibrary oneDnn) {
    this(jit, oneDnn, Optional.empty());
  }

  /**
   * Describes an x86 processor like AMD's Zen 4: AVX-512 with VNNI and bf16, and 1 MiB of L2 cache.
   */
  public static TargetMachine avx512(int threads) {
    return new TargetMachine(
        Optional.of(new Processor(Isa.AVX512, threads, 1 << 20, true)),
        new X86Library(Isa.AVX512),
        Optional.of(DotProduct.VNNI));
  }

  /** Describes an x86 processor like AMD's Zen 3: AVX2 without VNNI, and 512 KiB of L2 cache. */
  public static TargetMachine avx2(int threads) {
    return new TargetMachine(
        Optional.of(new Processor(Isa.AVX2, threads, 512 << 10, true)),
        new X86Library(Isa.AVX2),
        Optional.of(DotProduct.PAIRS));
  }

  /**
   * Describes an ARM64 processor like the Neoverse N1: NEON with dot products, and 1 MiB of L2
   * cache.
   */
  public static TargetMachine neon(int threads) {
    return new TargetMachine(
        Optional.of(new Processor(Isa.NEON, threads, 1 << 20)),
        new ArmLibrary(),
        Optional.of(DotProduct.SDOT));
  }

  /** Describes the processor of {@link #avx2} on a system without JIT kernels. */
  public static TargetMachine oneDnnOnly() {
    return new TargetMachine(Optional.empty(), new X86Library(Isa.AVX2));
  }
}
