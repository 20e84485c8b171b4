package dev.ingot.runtime.tiling.gemm;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import java.util.HashMap;
import java.util.Map;

/**
 * The GEMM microkernels that end in one epilogue. A step calls a few of them many times, and
 * describing each only once saves most of the time of tiling.
 */
public final class GemmKernels {
  private final Epilogue epilogue;
  private final Map<Sums, SizedJitKernel> described = new HashMap<>();

  /** What {@link GemmKernel#of} takes besides the epilogue. */
  record Sums(
      int rows,
      int columns,
      int lines,
      Taps taps,
      long depth,
      Strides source,
      long weightStep,
      int prefetchStep) {}

  GemmKernels(Epilogue epilogue) {
    this.epilogue = epilogue.withinLine();
  }

  /** Returns the kernels that only store their sums, in rows so many bytes apart. */
  public static GemmKernels storing(long rowBytes) {
    return new GemmKernels(Epilogue.storing(new Strides(0, rowBytes, Float.BYTES)));
  }

  /** Returns the bytes between two rows at the epilogue's address number {@code index}. */
  long rowBytes(int index) {
    return (index == 0 ? epilogue.result() : epilogue.operands().get(index - 1).strides()).row();
  }

  SizedJitKernel of(Sums sums) {
    return described.computeIfAbsent(sums, this::describe);
  }

  private SizedJitKernel describe(Sums sums) {
    return GemmKernel.of(
        sums.rows(),
        sums.columns(),
        sums.lines(),
        sums.taps(),
        sums.depth(),
        sums.source(),
        sums.weightStep(),
        sums.prefetchStep(),
        epilogue);
  }
}
