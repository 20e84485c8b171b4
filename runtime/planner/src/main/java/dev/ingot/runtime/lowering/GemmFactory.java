package dev.ingot.runtime.lowering;

import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.tiling.GemmConvolution;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Panels;
import dev.ingot.runtime.tiling.Slide;

/** Packs the weights of a matmul or a direct convolution, for one type of operands. */
interface GemmFactory {
  /** Takes weights with the axes {@code [column, line, tap, channel]}. */
  GemmConvolution make(
      StepOperand source, Slide down, Slide across, StepOperand weights, Output output);

  static GemmFactory ofFloats(Processor processor, StepEmitter emitter) {
    return (source, down, across, weights, output) -> {
      Panels panels = Panels.of(processor, weights.shape());
      return new GemmConvolution(
          source, down, across, emitter.packed(weights, panels), panels, output);
    };
  }
}
