package dev.ingot.runtime.lowering;

import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.tiling.GemmConvolution;
import dev.ingot.runtime.tiling.Gemv;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Panels;

/** Packs the weights of a matmul or a direct convolution, for one type of operands. */
interface GemmFactory {
  /** Takes weights with the axes {@code [column, line, tap, channel]}. */
  WorkRecipe make(StepOperand source, Slides slides, StepOperand weights, Output output);

  static GemmFactory ofFloats(Processor processor, StepEmitter emitter) {
    return (source, slides, weights, output) -> {
      Panels panels = Panels.of(processor, weights.shape());
      StepOperand packed = emitter.packed(weights, panels);
      boolean isMatmul = slides.isPoint();
      return sizes -> {
        StepOperand rows = source.resolved(sizes);
        return isMatmul && Gemv.suits(rows, panels)
            ? new Gemv(rows, packed, panels, output.resolved(sizes))
            : new GemmConvolution(
                rows,
                slides.down(sizes),
                slides.across(sizes),
                packed,
                panels,
                output.resolved(sizes));
      };
    };
  }
}
