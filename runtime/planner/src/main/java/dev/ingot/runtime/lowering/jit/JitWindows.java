package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.JitFusion.Ability;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** What JIT kernels over images share: the limits on a window, and operands with channels last. */
final class JitWindows {
  /** The most taps along an axis, each of which has code of its own. */
  static final int MAX_TAPS = 16;

  /** The most channels that are read where they lie, however far apart. */
  static final int FEW_CHANNELS = 4;

  /** The most lines in all frames of a window, each of which is an argument of the kernel. */
  private static final int MAX_LINES = 25;

  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final Journal journal;
  private final PostOpLowering postOpLowering;

  JitWindows(JitFusion jitFusion, StepEmitter emitter, PostOpLowering postOpLowering) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.postOpLowering = postOpLowering;
  }

  /** Emits a step whose result has channels last, and applies the post-ops that it cannot. */
  StepOperand run(
      String kind,
      Dims shape,
      List<BoundPostOp<StepOperand>> postOps,
      Set<Ability> further,
      Function<Output, WorkRecipe> kernel) {
    Set<Ability> abilities = EnumSet.of(Ability.STRIDES, Ability.BYTES);
    abilities.addAll(further);
    JitFusion.Fit fit =
        jitFusion.fit(MemoryFormat.channelsLast(shape.rank()), shape, 1, postOps, abilities, null);
    emitter.run(kind, kernel.apply(fit.output().viewed(JitWindows::image)));
    return postOpLowering.apply(fit.output().result(), fit.rest());
  }

  /**
   * Returns the {@link #image} of {@code x}, which takes a copy unless its channels are adjacent.
   */
  StepOperand adjacentImage(StepOperand x) {
    boolean adjacent = x.size(1) == 1 || x.layout().strides().has(1, 1);
    return image(adjacent ? x : emitter.layouts().arranged(x, MemoryFormat.channelsLast(x.rank())));
  }

  /** Puts the channels last. With one spatial axis, the image has a single line. */
  static StepOperand image(StepOperand x) {
    Dims shape =
        x.shape().range(0, 2).append(x.shape().from(2).raisedTo(Math.max(2, x.rank() - 2)));
    return x.with(x.layout().reshaped(shape).orElseThrow())
        .transposed(Permutation.channelsLast(shape.rank()));
  }

  boolean slidesOverImages(StepOperand x, WindowGeometry window, Dims kernel) {
    return journal.require(window.rank() <= 2, "it has over two spatial axes")
        && slides(x, window, kernel);
  }

  /** Tells whether JIT kernels can slide such a window over {@code x}. */
  boolean slides(StepOperand x, WindowGeometry window, Dims kernel) {
    if (!journal.require(window.rank() <= 3, "it has over three spatial axes")
        || !journal.require(Addressing.reaches(x), Addressing.OUT_OF_REACH)
        || !journal.require(
            kernel.stream().allMatch(taps -> taps <= MAX_TAPS),
            "it has over %s taps along an axis",
            MAX_TAPS)
        || !journal.require(
            kernel.dropLast(1).product() <= MAX_LINES, "its window has over %s lines", MAX_LINES)) {
      return false;
    }
    long widest =
        Stream.of(window.strides(), window.dilations(), window.pads())
            .flatMapToLong(Dims::stream)
            .max()
            .orElse(1);
    SymInt pixel = x.symSize(1).max(x.layout().strides().symFromEnd(1).abs());
    return journal.require(
            window.pads().stream().allMatch(pad -> pad >= 0), "it has a negative pad")
        && journal.require(
            SymInt.of(Addressing.MAX_BYTES / (2L * MAX_TAPS * Float.BYTES))
                .floorDiv(pixel)
                .exceeds(widest),
            "its window is too wide for 32-bit offsets");
  }
}
