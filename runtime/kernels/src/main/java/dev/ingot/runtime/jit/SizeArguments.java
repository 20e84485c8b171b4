package dev.ingot.runtime.jit;

import dev.ingot.runtime.shape.Dims;
import java.util.Arrays;
import java.util.List;

/** Collects the size arguments of one call, while its JIT kernel is described. */
public final class SizeArguments {
  private long[] values = new long[8];
  private int count;

  /** Makes {@code value} an argument. A zero stays in the code, where it saves a loop or a step. */
  public KernelSize pass(long value) {
    if (value == 0) {
      return KernelSize.ZERO;
    }
    if (count == values.length) {
      values = Arrays.copyOf(values, 2 * count);
    }
    values[count] = value;
    return new KernelSize(1, List.of(count++));
  }

  /** Passes the strides of lines and rows. Columns are adjacent or repeat, at any size. */
  public StrideSizes pass(Strides strides) {
    return new StrideSizes(
        pass(strides.line()), pass(strides.row()), KernelSize.fixed(strides.column()));
  }

  /** Passes the stride of an image's lines. That of its pixels follows from its channels. */
  StrideSizes passLines(Strides strides) {
    return new StrideSizes(
        pass(strides.line()), KernelSize.fixed(strides.row()), KernelSize.fixed(strides.column()));
  }

  public SizedJitKernel to(JitKernel jitKernel) {
    return new SizedJitKernel(jitKernel, Dims.of(Arrays.copyOf(values, count)));
  }
}
