package dev.ingot.runtime;

import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.tensor.IngotException;
import java.util.Locale;

/**
 * A fixed processor to plan for. Its plans are the same on whichever machine they are made.
 *
 * <pre>{@code
 * List<PlanStep> steps = model.plan(inputs, Cpu.AVX512, 4);
 * }</pre>
 */
public enum Cpu {
  /** x86 with AVX-512, VNNI and bf16, and 1 MiB of L2 cache for each core. */
  AVX512,
  /** x86 with AVX2 and without VNNI, and 512 KiB of L2 cache for each core. */
  AVX2,
  /** ARM64 with NEON, and 1 MiB of L2 cache for each core. */
  NEON,
  /** As {@link #AVX2}, on a system for which Ingot generates no kernels. */
  ONEDNN;

  /**
   * Returns the processor of a name such as {@code avx2}.
   *
   * @throws IngotException if there is none
   */
  public static Cpu of(String name) {
    for (Cpu cpu : values()) {
      if (cpu.toString().equals(name)) {
        return cpu;
      }
    }
    throw new IngotException(
        "there is no CPU '" + name + "': expected avx512, avx2, neon or onednn");
  }

  TargetMachine with(int threads) {
    return switch (this) {
      case AVX512 -> TargetMachine.avx512(threads);
      case AVX2 -> TargetMachine.avx2(threads);
      case NEON -> TargetMachine.neon(threads);
      case ONEDNN -> TargetMachine.oneDnnOnly();
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
