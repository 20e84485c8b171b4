package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion.Ability;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.Addressing;
import java.util.EnumSet;
import java.util.List;

/**
 * Lowers a convolution of one axis with a long window, such as an STFT or a filter bank, to a GEMM.
 * With channels last, all that a window covers is adjacent, so the frames of the signal are the
 * rows of a matrix, which may overlap.
 */
final class JitFrames {
  private final StepEmitter emitter;
  private final JitWindows windows;
  private final GemmFactory gemms;

  JitFrames(StepEmitter emitter, JitWindows windows, GemmFactory gemms) {
    this.emitter = emitter;
    this.windows = windows;
    this.gemms = gemms;
  }

  /** Tells whether the window is too long for a direct kernel, and each frame is one run. */
  static boolean takes(Operation conv, StepOperand x, StepOperand w) {
    WindowGeometry window = conv.window();
    return window.rank() == 1
        && w.size(2) > JitWindows.MAX_TAPS
        && conv.groups() == 1
        && window.dilations().has(0, 1)
        && window.pads().equals(Dims.of(0, 0))
        && window.strides().get(0) <= w.size(2)
        && w.isWholeConstant()
        && Addressing.reaches(x, w);
  }

  StepOperand lower(
      Operation conv, StepOperand x, StepOperand w, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand signal = emitter.layouts().arranged(x, MemoryFormat.channelsLast(3));
    long channels = w.size(1);
    long depth = channels * w.size(2);
    StepOperand frames =
        signal.with(
            new Layout(
                x.type(),
                Dims.symbolic(x.symSize(0), 1, conv.shape().sym(2), depth),
                Dims.symbolic(
                    x.symSize(2).times(channels), 0, conv.window().strides().get(0) * channels, 1),
                signal.layout().symOffset(),
                1));
    StepOperand taps =
        emitter.layouts().reshaped(JitWindows.image(w), Dims.of(w.size(0), 1, 1, depth));
    emitter
        .journal()
        .remark(Topic.ALGORITHM, "a JIT GEMM over frames of the signal, as its window is long");
    return windows.run(
        "conv",
        conv.shape(),
        postOps,
        EnumSet.of(Ability.IN_PLACE),
        output -> gemms.make(frames, WindowAxes.POINT, taps, output));
  }
}
