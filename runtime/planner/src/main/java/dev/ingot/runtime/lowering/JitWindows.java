package dev.ingot.runtime.lowering;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.jit.Stencil;
import dev.ingot.runtime.jit.Winograd;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.FilterSurvey;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.JitFusion.Ability;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.JitWork;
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
import dev.ingot.runtime.tiling.ElementwiseWork;
import dev.ingot.runtime.tiling.GemmConvolution;
import dev.ingot.runtime.tiling.Interleaved;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Panels;
import dev.ingot.runtime.tiling.Slide;
import dev.ingot.runtime.tiling.Sliding;
import dev.ingot.runtime.tiling.WinogradConvolution;
import dev.ingot.runtime.tiling.WinogradWeights;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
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
  private static final int MAX_TAPS = 16;

  /** The most channels that are read where they lie, however far apart. */
  private static final int FEW_CHANNELS = 4;

  private static final Permutation CHANNELS_LAST = Permutation.channelsLast(4);

  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final Journal journal;
  private final PostOpLowering postOpLowering;
  private final Processor processor;

  JitWindows(JitFusion jitFusion, StepEmitter emitter, PostOpLowering postOpLowering) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.postOpLowering = postOpLowering;
    this.processor = jitFusion.processor();
  }

  /** Lists the methods for a convolution, the most promising first. */
  List<Method> methods(Operation conv, StepOperand x, StepOperand w) {
    if (!convolvesDirectly(conv, x, w)) {
      return List.of();
    }
    if (conv.groups() > 1) {
      return List.of(Method.GENERATED);
    }
    if (conv.kernel().product() == 1) {
      journal.remark(Topic.ALGORITHM, "a JIT GEMM over the pixels, as it is pointwise");
      return List.of(Method.GENERATED);
    }
    Optional<Reason> obstacle = obstacleToWinograd(conv, w);
    if (obstacle.isPresent()) {
      journal.remark(Topic.ALGORITHM, "no Winograd, as %s", obstacle.get());
      return List.of(Method.GENERATED);
    }
    journal.remark(ConvolutionCost.estimates(processor, conv.shape(), w.size(1)));
    return ConvolutionCost.ranked(processor, conv.shape(), w.size(1));
  }

  /** Tells whether a direct or a depthwise kernel takes a convolution. */
  boolean convolvesDirectly(Operation conv, StepOperand x, StepOperand w) {
    if (!hasPackedWeights(w) || !slides(x, conv.window(), w.shape().from(2))) {
      return false;
    }
    Slide across = slidesOf(conv, x, w).across(SizeValues.RECORDED);
    return conv.groups() == 1
        || (journal.require(
                conv.groups() == w.size(0) && w.size(1) == 1,
                "it has %s groups and is not depthwise",
                conv.groups())
            && journal.require(
                Sliding.fits(processor, Stencil.Kind.WEIGHTED_SUM, across),
                "a row of its %s taps does not fit the registers",
                across.taps()));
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

  private Optional<Reason> obstacleToWinograd(Operation conv, StepOperand w) {
    if (!w.shape().from(2).equals(Dims.filled(2, Winograd.WINDOW))) {
      return Optional.of(Reason.of("its kernel is %s, not [3, 3]", w.shape().from(2)));
    }
    if (!conv.window().withoutPads().equals(WindowGeometry.of(2))) {
      return Optional.of(Reason.of("it has a stride or a dilation"));
    }
    if (w.size(1) <= FEW_CHANNELS) {
      return Optional.of(Reason.of("it has at most %s input channels", FEW_CHANNELS));
    }
    if (w.storage().bytes() >= Addressing.MAX_BYTES / 16) {
      return Optional.of(Reason.of("its transformed weights would be too large to address"));
    }
    return emitter.isOnDisk(w)
        ? Optional.of(
            Reason.of("its weights come from disk, and would be up to four times as large"))
        : Optional.empty();
  }

  private boolean hasPackedWeights(StepOperand w) {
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
    Slides slides = slidesOf(conv, x, w);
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
          if (conv.groups() > 1) {
            journal.remark(
                Topic.ALGORITHM, "a stencil over channels-last rows, as it is depthwise");
            StepOperand packed = emitter.packed(taps, Panels.depthwise(processor, taps.shape()));
            return sizes ->
                new Sliding(
                    target,
                    Stencil.Kind.WEIGHTED_SUM,
                    source.resolved(sizes),
                    slides.down(sizes),
                    slides.across(sizes),
                    packed,
                    output.resolved(sizes));
          }
          Optional<StepOperand> channelWeights =
              method == Method.GENERATED ? Optional.empty() : surveyForWinograd(w);
          if (channelWeights.isEmpty()) {
            if (method != Method.GENERATED) {
              journal.remark(
                  Topic.ALGORITHM,
                  "direct after all, as Winograd's rounding would show with these weights");
            }
            return GemmFactory.ofFloats(processor, emitter).make(source, slides, taps, output);
          }
          WinogradWeights packing =
              new WinogradWeights(processor, ConvolutionCost.form(method), w.size(0), w.size(1));
          StepOperand packed = emitter.packed(emitter.rowMajor(w), packing);
          return sizes ->
              new WinogradConvolution(
                  source.resolved(sizes),
                  slides.down(sizes),
                  slides.across(sizes),
                  packed,
                  channelWeights.get(),
                  packing,
                  output.resolved(sizes));
        });
  }

  /**
   * Returns how much each input channel counts, or nothing if Winograd's method would show with
   * these weights. That overrules the choice of a method, which knows only their shape.
   */
  private Optional<StepOperand> surveyForWinograd(StepOperand w) {
    Layout layout = Layout.rowMajor(ElementType.F32, Dims.of(w.size(1) + 1));
    return emitter
        .known(emitter.derive("survey", new FilterSurvey(), layout, List.of(emitter.rowMajor(w))))
        .filter(survey -> survey.getDouble((int) w.size(1)) != 0)
        .map(survey -> StepOperand.literal(survey).sliced(0, 0, w.size(1)));
  }

  /** Tells whether each pixel becomes a tile of its own. */
  boolean spreads(Operation conv, StepOperand x, StepOperand w) {
    return journal.require(
            Convolutions.tiles(conv),
            "it has groups, padding, or windows that do not tile its result")
        && hasPackedWeights(w)
        && journal.require(Addressing.reaches(x), Addressing.OUT_OF_REACH)
        && journal.require(x.rank() <= 4, "it has over two spatial axes")
        && journal.require(
            w.shape().from(2).product() <= MAX_TAPS, "it has over %s taps", MAX_TAPS);
  }

  /** Computes each position within the tiles by a matmul of its own. */
  StepOperand spread(
      Operation conv, StepOperand x, StepOperand w, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand source = adjacentImage(x);
    journal.remark(Topic.ALGORITHM, "a GEMM for each tap, as its windows tile the result");
    StepOperand taps = image(w).transposed(Permutation.of(3, 1, 2, 0));
    Panels panels = Panels.of(processor, Dims.of(taps.size(0), 1, 1, taps.size(3)));
    return run(
        "conv_transpose",
        conv.shape(),
        postOps,
        EnumSet.of(Ability.IN_PLACE),
        output -> {
          List<StepOperand> packed = new ArrayList<>();
          for (long i = 0; i < taps.size(1) * taps.size(2); i++) {
            packed.add(
                emitter.packed(
                    taps.sliced(1, i / taps.size(2), 1).sliced(2, i % taps.size(2), 1), panels));
          }
          return sizes ->
              interleaved(
                  source.resolved(sizes), packed, panels, taps.shape(), output.resolved(sizes));
        });
  }

  private static JitWork interleaved(
      StepOperand source, List<StepOperand> packed, Panels panels, Dims taps, Output output) {
    List<GemmConvolution> parts = new ArrayList<>();
    for (int i = 0; i < packed.size(); i++) {
      long line = i / taps.get(2);
      long tap = i % taps.get(2);
      Output part =
          output.viewed(
              view ->
                  view.with(
                      view.layout()
                          .sliced(1, line, source.size(1), taps.get(1))
                          .sliced(2, tap, source.size(2), taps.get(2))));
      parts.add(new GemmConvolution(source, Slide.POINT, Slide.POINT, packed.get(i), panels, part));
    }
    return new Interleaved(parts, output.result());
  }

  /** Tells whether all windows have one divisor, if they need any. */
  boolean pools(Operation pool, StepOperand x) {
    boolean even =
        pool.op() == Pool.MAX_POOL || Poolings.countedPads(pool).equals(pool.window().pads());
    return journal.require(even, "its divisor changes at the edges")
        && journal.require(
            x.type() == ElementType.F32, "there is none for a pooling of %s", x.type())
        && slides(x, pool.window(), pool.kernel())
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
    Slides slides = new Slides(x.shape().from(2), pool.window(), pool.kernel());
    return run(
        "pool",
        pool.shape(),
        sums ? PostOpLowering.joined(List.of(division), postOps) : postOps,
        Set.of(),
        output ->
            sizes ->
                new Sliding(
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
              new ElementwiseWork(target, repeated.resolved(sizes), tiles.resolved(sizes));
        });
  }

  private StepOperand run(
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

  private StepOperand adjacentImage(StepOperand x) {
    boolean adjacent = x.size(1) == 1 || x.layout().strides().has(1, 1);
    return image(adjacent ? x : emitter.arranged(x, MemoryFormat.channelsLast(x.rank())));
  }

  /** Puts the channels last. With one spatial axis, the image has a single line. */
  private static StepOperand image(StepOperand x) {
    Dims shape = x.shape().range(0, 2).append(x.shape().from(2).raisedTo(2));
    return x.with(x.layout().reshaped(shape).orElseThrow()).transposed(CHANNELS_LAST);
  }

  /** Tells whether JIT kernels can slide such a window over {@code x}. */
  private boolean slides(StepOperand x, WindowGeometry window, Dims kernel) {
    if (!journal.require(window.rank() <= 2, "it has over two spatial axes")
        || !journal.require(Addressing.reaches(x), Addressing.OUT_OF_REACH)
        || !journal.require(
            kernel.stream().allMatch(taps -> taps <= MAX_TAPS),
            "it has over %s taps along an axis",
            MAX_TAPS)) {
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

  private static Slides slidesOf(Operation conv, StepOperand x, StepOperand w) {
    return new Slides(x.shape().from(2), conv.window(), w.shape().from(2));
  }
}
