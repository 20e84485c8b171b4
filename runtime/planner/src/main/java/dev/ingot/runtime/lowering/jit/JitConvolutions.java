package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.conv.Stencil;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion.Ability;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.WindowAxis;
import dev.ingot.runtime.tiling.conv.StencilWork;
import dev.ingot.runtime.tiling.gemm.Panels;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Lowers convolutions to JIT kernels, with channels last. */
final class JitConvolutions {
  /** A group with fewer results than its vector's lanes over this is left to oneDNN. */
  private static final int MAX_LANES_PER_CHANNEL = 4;

  private final Processor processor;
  private final StepEmitter emitter;
  private final Journal journal;
  private final JitWindows windows;
  private final WinogradLowering winograd;
  private final PairedLowering paired;

  JitConvolutions(Processor processor, StepEmitter emitter, JitWindows windows) {
    this.processor = processor;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.windows = windows;
    this.winograd = new WinogradLowering(processor, emitter);
    this.paired = new PairedLowering(processor, emitter);
  }

  /** Lists the methods for a convolution, the most promising first. */
  List<Method> methods(Operation conv, StepOperand x, StepOperand w) {
    Dims kernel = w.shape().from(2);
    if (!hasPackedWeights(w)
        || !windows.slides(x, conv.window(), kernel)
        || !fillsVectors(conv.groups(), w.size(0), w.size(1))) {
      return List.of();
    }
    if (conv.groups() > 1) {
      // oneDNN has only reference code for these on ARM.
      boolean gains =
          processor.isa() == Isa.NEON || !isDepthwise(conv, w) || fitsStencil(conv, x, w);
      return journal.require(gains, "it is depthwise and fits no stencil, where oneDNN is faster")
          ? List.of(Method.GENERATED)
          : List.of();
    }
    if (conv.kernel().product() == 1) {
      journal.remark(Topic.ALGORITHM, "a JIT GEMM over the pixels, as it is pointwise");
      return List.of(Method.GENERATED);
    }
    Optional<Reason> obstacle = winograd.obstacle(conv, w);
    if (obstacle.isPresent()) {
      journal.remark(Topic.ALGORITHM, "no Winograd, as %s", obstacle.get());
      return List.of(Method.GENERATED);
    }
    long inputs = w.shape().dropLast(2).from(1).product();
    ConvolutionCost cost = new ConvolutionCost(processor.isa(), conv, inputs);
    journal.remark(cost.estimates());
    return cost.ranked();
  }

  /**
   * Tells whether a convolution of images is depthwise or without groups, and a kernel takes it.
   */
  boolean convolvesDirectly(Operation conv, StepOperand x, StepOperand w) {
    return hasPackedWeights(w)
        && windows.slidesOverImages(x, conv.window(), w.shape().from(2))
        && (conv.groups() == 1
            || (journal.require(
                    isDepthwise(conv, w), "it has %s groups and is not depthwise", conv.groups())
                && journal.require(
                    fitsStencil(conv, x, w),
                    "a row of its %s taps does not fit the registers",
                    w.shape().fromEnd(1))));
  }

  /** Tells whether the groups of a convolution, if it has any, are wide enough for a kernel. */
  boolean fillsVectors(int groups, long outputs, long inputsOfGroup) {
    return journal.require(
        groups == 1
            || Panels.shareVectors(processor.isa(), groups, outputs, inputsOfGroup)
            || MAX_LANES_PER_CHANNEL * outputs / groups >= processor.isa().lanes(),
        "each group would fill only %s of the lanes of a vector",
        outputs / groups);
  }

  private static boolean isDepthwise(Operation conv, StepOperand w) {
    return conv.groups() > 1 && conv.groups() == w.size(0) && w.size(1) == 1;
  }

  private boolean fitsStencil(Operation conv, StepOperand x, StepOperand w) {
    WindowAxis across = slidesOf(conv, x, w).across(SizeValues.RECORDED);
    return conv.window().rank() <= 2
        && StencilWork.fits(processor, Stencil.Kind.WEIGHTED_SUM, across);
  }

  /** Runs a convolution without groups as a GEMM over adjacent channels. */
  StepOperand convolveDirectly(
      Operation conv,
      StepOperand x,
      StepOperand w,
      List<BoundPostOp<StepOperand>> postOps,
      GemmFactory gemms) {
    StepOperand source = windows.adjacentImage(x);
    journal.remark(
        Topic.ALGORITHM, "a direct JIT kernel, as its weights are constant and packed once");
    return windows.run(
        "conv",
        conv.shape(),
        postOps,
        EnumSet.of(Ability.IN_PLACE),
        output -> gemms.make(source, slidesOf(conv, x, w), JitWindows.image(w), output));
  }

  boolean hasPackedWeights(StepOperand w) {
    return journal.require(
            w.isWholeConstant(), "its weights are no whole constant, which could be packed once")
        && journal.require(Addressing.reaches(w), Addressing.OUT_OF_REACH);
  }

  StepOperand convolve(
      Operation conv,
      Method method,
      StepOperand x,
      StepOperand w,
      List<BoundPostOp<StepOperand>> postOps) {
    Processor target = processor;
    WindowAxes slides = slidesOf(conv, x, w);
    Dims shape = conv.shape();
    StepOperand source =
        conv.groups() == 1 && x.size(1) <= JitWindows.FEW_CHANNELS
            ? JitWindows.image(x)
            : windows.adjacentImage(x);
    StepOperand taps = JitWindows.image(w);
    // A residual is overwritten only where that saves much, as it keeps the layer out of groups.
    Set<Ability> abilities =
        EnumSet.of(shape.symProduct().isLessThan(x.symCount()) ? Ability.GROUPS : Ability.IN_PLACE);
    return windows.run(
        "conv",
        shape,
        postOps,
        abilities,
        output -> {
          if (isDepthwise(conv, w) && fitsStencil(conv, x, w)) {
            journal.remark(
                Topic.ALGORITHM, "a stencil over channels-last rows, as it is depthwise");
            StepOperand packed =
                emitter.layouts().packed(taps, Panels.depthwise(processor, taps.shape()));
            return sizes ->
                new StencilWork(
                    target,
                    Stencil.Kind.WEIGHTED_SUM,
                    source.resolved(sizes),
                    slides.down(sizes),
                    slides.across(sizes),
                    packed,
                    output.resolved(sizes));
          }
          if (conv.groups() > 1) {
            remarkOnGroups(conv.groups(), w);
          }
          Optional<WorkRecipe> transformed =
              conv.groups() == 1 && conv.kernel().product() == 1
                  ? paired.pointwise(conv, source, w, output)
                  : WinogradLowering.form(conv, method)
                      .flatMap(form -> winograd.recipe(form, source, slides, w, output));
          return transformed.orElseGet(
              () ->
                  GemmFactory.ofFloats(processor, emitter, conv.groups())
                      .make(
                          source,
                          slides,
                          ConvolutionPanels.taps(processor, emitter, w, conv.groups()),
                          output));
        });
  }

  /** Says how the groups of the weights {@code [out, in, tap...]} meet the vectors. */
  void remarkOnGroups(int groups, StepOperand w) {
    journal.remark(
        Topic.ALGORITHM,
        Panels.shareVectors(processor.isa(), groups, w.size(0), w.size(1))
            ? "several groups in each vector, as each has only %s channels"
            : "a GEMM for each group of %s channels, which reads them in place",
        w.size(0) / groups);
  }

  private static WindowAxes slidesOf(Operation conv, StepOperand x, StepOperand w) {
    return new WindowAxes(x.shape().from(2), conv.window(), w.shape().from(2));
  }
}
