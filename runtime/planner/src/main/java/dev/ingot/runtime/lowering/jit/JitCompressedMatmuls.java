package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.family.CompressedMatmuls;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.gemm.CompressedPanels;
import dev.ingot.runtime.tiling.gemm.Panels;
import java.util.List;
import java.util.function.UnaryOperator;

/** Lowers {@code compressed_linear} to JIT kernels, whose weights stay compressed in memory. */
final class JitCompressedMatmuls {
  private final Processor processor;
  private final StepEmitter emitter;
  private final JitMatmuls matmuls;

  JitCompressedMatmuls(Processor processor, StepEmitter emitter, JitMatmuls matmuls) {
    this.processor = processor;
    this.emitter = emitter;
    this.matmuls = matmuls;
  }

  /**
   * Takes {@code postOps} that begin with the bias, if there is one.
   *
   * @param extension may add to the work of the GEMM, as a gate does
   */
  StepOperand lower(
      OpCall linear,
      Dims shape,
      StepOperand x,
      StepOperand words,
      List<BoundPostOp<StepOperand>> postOps,
      UnaryOperator<GemmFactory> extension) {
    CompressedFormat format = CompressedFormat.of(linear);
    boolean rounds = linear.get(Compression.ROUND);
    DotProduct dotProduct = rounds ? emitter.dotProduct().orElse(null) : null;
    StepOperand source =
        x.layout().strides().has(x.rank() - 1, 1) ? x : emitter.layouts().rowMajor(x);
    if (rounds && dotProduct == null) {
      source = CompressedMatmuls.roundedFloats(emitter, format, x);
    }
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            dotProduct == null
                ? "its weights stay %s in memory, and become floats as they are used"
                : "its weights stay %s in memory, and meet activations that are rounded to bytes",
            format.levels());
    GemmFactory gemms =
        (rows, slides, columns, output) -> {
          Panels panels = Panels.ofOneSlab(processor, columns.shape());
          CompressedPanels weights =
              new CompressedPanels(format, panels, emitter.layouts().packed(columns, panels));
          return sizes ->
              weights.multiply(rows.resolved(sizes), dotProduct, output.resolved(sizes));
        };
    return matmuls.multiply(
        source, CompressedMatmuls.asFloats(words), shape, postOps, extension.apply(gemms));
  }
}
