package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.image.GroupDiagonals;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.gemm.Panels;
import java.util.List;

/** Prepares the weights of direct convolutions for packing. */
final class ConvolutionPanels {
  private ConvolutionPanels() {}

  /** Returns weights {@code [out, in, tap...]} as {@link Panels} takes them. */
  static StepOperand taps(Processor processor, StepEmitter emitter, StepOperand w, int groups) {
    if (w.size(1) == 1 || !Panels.shareVectors(processor.isa(), groups, w.size(0), w.size(1))) {
      return JitWindows.image(w);
    }
    Layout layout = Layout.rowMajor(w.type(), w.shape());
    return JitWindows.image(
        emitter.derive(
            "diagonals", new GroupDiagonals(), layout, List.of(emitter.layouts().rowMajor(w))));
  }

  /** Returns the panels for all or some of the {@link #taps}. */
  static Panels of(Processor processor, StepOperand taps, int groups) {
    Dims shape = taps.shape();
    long lines = shape.dropLast(2).from(1).product();
    return Panels.of(
        processor, Dims.of(shape.get(0), lines, shape.fromEnd(2), shape.fromEnd(1)), groups);
  }
}
