package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.conv.Stencil;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.JitFusion.Ability;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.lowering.family.Poolings;
import dev.ingot.runtime.lowering.family.ResizedAxis;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.WindowAxis;
import dev.ingot.runtime.tiling.conv.StencilWork;
import dev.ingot.runtime.tiling.gemm.Panels;
import dev.ingot.runtime.tiling.rows.PointwiseWork;
import dev.ingot.tensor.ElementType;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lowers convolutions, poolings and enlargements to JIT kernels, with channels last. */
final class JitWindows {
  /** The most taps along an axis, each of which has code of its own. */
  static final int MAX_TAPS = 16;

  /** The most channels that are read where they lie, however far apart. */
  static final int FEW_CHANNELS = 4;

  /** The most lines in all frames of a window, each of which is an argument of the kernel. */
  private static final int MAX_LINES = 25;

  /** A group with fewer results than its vector's lanes over this is left to oneDNN. */
  private static final int MAX_LANES_PER_CHANNEL = 4;

  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final Journal journal;
  private final PostOpLowering postOpLowering;
  private final Processor processor;
  private final WinogradLowering winograd;
  private final PairedLowering paired;

  JitWindows(JitFusion jitFusion, StepEmitter emitter, PostOpLowering postOpLowering) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.postOpLowering = postOpLowering;
    this.processor = jitFusion.processor();
    this.winograd = new WinogradLowering(processor, emitter);
    this.paired = new PairedLowering(processor, emitter);
  }

  /** Lists the methods for a convolution, the most promising first. */
  List<Method> methods(Operation conv, StepOperand x, StepOperand w) {
    Dims kernel = w.shape().from(2);
    if (!hasPackedWeights(w)
        || !slides(x, conv.window(), kernel)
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
        && slidesOverImages(x, conv.window(), w.shape().from(2))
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
    StepOperand source = adjacentImage(x);
    journal.remark(
        Topic.ALGORITHM, "a direct JIT kernel, as its weights are constant and packed once");
    return run(
        "conv",
        conv.shape(),
        postOps,
        EnumSet.of(Ability.IN_PLACE),
        output -> gemms.make(source, slidesOf(conv, x, w), image(w), output));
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
        conv.groups() == 1 && x.size(1) <= FEW_CHANNELS ? image(x) : adjacentImage(x);
    StepOperand taps = image(w);
    // A residual is overwritten only where that saves much, as it keeps the layer out of groups.
    Set<Ability> abilities =
        EnumSet.of(shape.symProduct().isLessThan(x.symCount()) ? Ability.GROUPS : Ability.IN_PLACE);
    return run(
        "conv",
        shape,
        postOps,
        abilities,
        output -> {
          if (isDepthwise(conv, w) && fitsStencil(conv, x, w)) {
            journal.remark(
                Topic.ALGORITHM, "a stencil over channels-last rows, as it is depthwise");
            StepOperand packed = emitter.packed(taps, Panels.depthwise(processor, taps.shape()));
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

  /** Tells whether all windows have one divisor, if they need any. */
  boolean pools(Operation pool, StepOperand x) {
    boolean even =
        pool.op() == Pool.MAX_POOL || Poolings.countedPads(pool).equals(pool.window().pads());
    return journal.require(even, "its divisor changes at the edges")
        && journal.require(
            x.type() == ElementType.F32, "there is none for a pooling of %s", x.type())
        && slidesOverImages(x, pool.window(), pool.kernel())
        && journal.require(Poolings.alwaysCoversData(pool), "a window lies on padding alone");
  }

  StepOperand pool(Operation pool, StepOperand x, List<BoundPostOp<StepOperand>> postOps) {
    boolean sums = pool.op() == Pool.AVG_POOL;
    BoundPostOp<StepOperand> division =
        PostOps.dividing(ElementType.F32, pool.kernel().product(), x.rank());
    StepOperand source = adjacentImage(x);
    journal.remark(
        Topic.ALGORITHM, "a stencil over channels-last rows, as it pools each channel alone");
    Processor target = processor;
    WindowAxes slides = new WindowAxes(x.shape().from(2), pool.window(), pool.kernel());
    return run(
        "pool",
        pool.shape(),
        sums ? Lists.concat(List.of(division), postOps) : postOps,
        Set.of(),
        output ->
            sizes ->
                new StencilWork(
                    target,
                    sums ? Stencil.Kind.SUM : Stencil.Kind.MAX,
                    source.resolved(sizes),
                    slides.down(sizes),
                    slides.across(sizes),
                    null,
                    output.resolved(sizes)));
  }

  /** Tells whether a resize repeats each pixel a whole number of times, and does nothing else. */
  boolean repeats(OpCall resize, StepOperand x, Dims shape) {
    boolean repeats =
        x.rank() == 4
            && x.type() == ElementType.F32
            && Addressing.reaches(x)
            && x.size(1) > FEW_CHANNELS
            && x.shape().range(0, 2).equals(shape.range(0, 2))
            && resize.get(Resize.MODE) == Resize.Interpolation.NEAREST
            && x.shape()
                .append(shape)
                .decide(both -> repeatsEvenly(resize, both.range(0, 4), both.from(4)));
    return journal.require(
        repeats, "it does more than repeat pixels of over %s f32 channels", FEW_CHANNELS);
  }

  private static boolean repeatsEvenly(OpCall resize, Dims source, Dims result) {
    return IntStream.range(0, 4)
        .allMatch(axis -> new ResizedAxis(resize, axis, source, result).repeatsEvenly());
  }

  /** Runs a pass over a view that broadcasts each pixel. */
  StepOperand repeat(StepOperand x, Dims shape, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand source = adjacentImage(x);
    Dims split =
        Dims.symbolic(
            x.symSize(0),
            x.symSize(2),
            shape.sym(2).floorDiv(x.symSize(2)).longValue(),
            x.symSize(3),
            shape.sym(3).floorDiv(x.symSize(3)).longValue(),
            x.size(1));
    journal.remark(Topic.ALGORITHM, "a copy of a broadcast view, as it only repeats pixels");
    Processor target = processor;
    StepOperand repeated = emitter.reshaped(source, split.with(2, 1).with(4, 1)).expanded(split);
    return run(
        "resize",
        shape,
        postOps,
        EnumSet.of(Ability.IN_PLACE),
        output -> {
          Output tiles =
              output.viewed(view -> view.with(view.layout().reshaped(split).orElseThrow()));
          return sizes ->
              new PointwiseWork(target, repeated.resolved(sizes), tiles.resolved(sizes));
        });
  }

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

  StepOperand adjacentImage(StepOperand x) {
    boolean adjacent = x.size(1) == 1 || x.layout().strides().has(1, 1);
    return image(adjacent ? x : emitter.arranged(x, MemoryFormat.channelsLast(x.rank())));
  }

  /** Puts the channels last. With one spatial axis, the image has a single line. */
  static StepOperand image(StepOperand x) {
    Dims shape =
        x.shape().range(0, 2).append(x.shape().from(2).raisedTo(Math.max(2, x.rank() - 2)));
    return x.with(x.layout().reshaped(shape).orElseThrow())
        .transposed(Permutation.channelsLast(shape.rank()));
  }

  private boolean slidesOverImages(StepOperand x, WindowGeometry window, Dims kernel) {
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

  private static WindowAxes slidesOf(Operation conv, StepOperand x, StepOperand w) {
    return new WindowAxes(x.shape().from(2), conv.window(), w.shape().from(2));
  }
}
