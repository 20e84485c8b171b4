package dev.ingot.runtime.jit;

import dev.ingot.runtime.shape.Dims;

/** A JIT kernel, and the values that a call gives to its {@link KernelSize}s. */
public record SizedJitKernel(JitKernel jitKernel, Dims sizes) {
  /** Wraps a JIT kernel whose only variable size is its count. */
  public static SizedJitKernel of(JitKernel jitKernel) {
    return new SizedJitKernel(jitKernel, Dims.of());
  }
}
