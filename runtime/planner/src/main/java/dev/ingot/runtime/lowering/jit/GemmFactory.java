package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.gemm.GatedGemm;
import dev.ingot.runtime.tiling.gemm.GemmConvolution;
import dev.ingot.runtime.tiling.gemm.Gemv;
import dev.ingot.runtime.tiling.gemm.Panels;
import java.util.List;

/** Packs the weights of a matmul or a direct convolution, for one type of operands. */
interface GemmFactory {
  /** Takes weights with the axes {@code [column, line, tap, channel]}. */
  WorkRecipe make(StepOperand source, WindowAxes slides, StepOperand weights, Output output);

  /**
   * Returns the factory of GEMMs without post-ops whose results are multiplied by a gate: the same
   * GEMM by the weights {@code gate}, after an activation.
   *
   * @param biases none, or those of the gate and of the layer
   */
  default GemmFactory gatedBy(StepOperand gate, List<StepOperand> biases, OpCall activation) {
    return (source, slides, weights, output) -> {
      StepOperand result = output.result();
      List<PostOp> adding =
          biases.isEmpty() ? List.of() : List.of(PostOp.binary(Binary.ADD, false));
      List<StepOperand> terms = biases.stream().map(bias -> bias.expanded(result.shape())).toList();
      WorkRecipe first =
          make(
              source,
              slides,
              gate.with(gate.layout().reshaped(weights.shape()).orElseThrow()),
              new Output(
                  result,
                  Lists.concat(adding, List.of(PostOp.unary(activation))),
                  terms.subList(0, adding.size())));
      WorkRecipe second =
          make(
              source,
              slides,
              weights,
              new Output(
                  result,
                  Lists.concat(adding, List.of(PostOp.binary(Binary.MUL, false))),
                  Lists.concat(Lists.from(terms, adding.size()), List.of(result))));
      return sizes -> new GatedGemm(first.make(sizes), second.make(sizes));
    };
  }

  static GemmFactory ofFloats(Processor processor, StepEmitter emitter) {
    return ofFloats(processor, emitter, 1);
  }

  /**
   * Returns the factory that also takes volumes, and weights from {@link ConvolutionPanels#taps}.
   */
  static GemmFactory ofFloats(Processor processor, StepEmitter emitter, int groups) {
    return (source, slides, weights, output) -> {
      Panels panels = ConvolutionPanels.of(processor, weights, groups);
      StepOperand packed = emitter.layouts().packed(weights, panels);
      boolean isMatmul = slides.isPoint() && groups == 1 && source.rank() == 4;
      return sizes -> {
        StepOperand rows = source.resolved(sizes);
        return isMatmul && Gemv.suits(rows, panels)
            ? new Gemv(rows, packed, panels, output.resolved(sizes))
            : new GemmConvolution(
                rows,
                slides.deep(sizes),
                slides.down(sizes),
                slides.across(sizes),
                packed,
                panels,
                output.resolved(sizes));
      };
    };
  }
}
