package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.jit.gemm.CompressedGemmKernel;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import org.jspecify.annotations.Nullable;

/** The words of a compressed matrix, as {@code panels} has packed them in one slab. */
public record CompressedPanels(CompressedFormat format, Panels panels, StepOperand packed) {
  /**
   * Returns the work that multiplies {@code source} by these weights.
   *
   * @param rounding the dot product, if the source is to be rounded to bytes first
   */
  public JitWork multiply(StepOperand source, @Nullable DotProduct rounding, Output output) {
    return rounding != null || source.size(2) <= CompressedGemmKernel.MAX_FLOAT_ROWS
        ? new DirectCompressedGemm(source, this, rounding, output)
        : new DecompressingGemm(source, this, output);
  }

  /** Returns where a word of each column of {@code panel} lies. */
  Location at(Range panel, int word) {
    return packed.at(0).plus(panels.offset(panel, new Range(word, word)));
  }
}
