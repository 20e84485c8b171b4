package dev.ingot.runtime.lowering;

import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Resize;
import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.FilterSurvey;
import dev.ingot.runtime.lowering.chain.Chains;
import dev.ingot.runtime.lowering.chain.PostOps;
import dev.ingot.runtime.lowering.chain.RoutineFusion;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.routines.Stencil;
import dev.ingot.runtime.routines.Winograd;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.RoutineWork;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.Permutation;
import dev.ingot.runtime.shape.Window;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Contraction;
import dev.ingot.runtime.tiling.Elementwise;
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

/** Lowers convolutions, poolings and enlargements to Ingot's own routines, with channels last. */
final class OwnImages {
  /** The most taps along an axis, each of which has code of its own. */
  private static final int MAX_TAPS = 16;

  /** The most channels that are read where they lie, however far apart. */
  private static final int FEW_CHANNELS = 4;

  private static final Permutation CHANNELS_LAST = Permutation.channelsLast(4);

  private final RoutineFusion routineFusion;
  private final Emitter emitter;
  private final Chains chains;
  private final Processor processor;

  OwnImages(RoutineFusion routineFusion, Emitter emitter, Chains chains) {
    this.routineFusion = routineFusion;
    this.emitter = emitter;
    this.chains = chains;
    this.processor = routineFusion.processor();
  }

  /** Lists the methods for a convolution, the most promising first. */
  List<Method> methods(Operation conv, Operand x, Operand w) {
    if (!w.isWholeConstant()
        || !Addressing.reaches(w)
        || !slides(x, conv.window(), w.shape().from(2))) {
      return List.of();
    }
    if (conv.groups() > 1) {
      boolean depthwise = conv.groups() == w.size(0) && w.size(1) == 1;
      Slide across = slide(x, conv.window(), w.shape().from(2), 1);
      return depthwise && Sliding.fits(processor, Stencil.Kind.WEIGHTED_SUM, across)
          ? List.of(Method.GENERATED)
          : List.of();
    }
    boolean plain3x3 =
        conv.window().withoutPads().equals(Window.of(2))
            && w.shape().from(2).equals(Dims.filled(2, Winograd.WINDOW))
            && w.size(1) > FEW_CHANNELS
            && w.storage().bytes() < Addressing.MAX_BYTES / 16;
    // Winograd's weights are up to four times as large, which a disk would take longer to read.
    return plain3x3 && !emitter.isOnDisk(w)
        ? ConvolutionCost.ranked(processor, conv.shape(), w.size(1))
        : List.of(Method.GENERATED);
  }

  Operand convolve(
      Operation conv, Method method, Operand x, Operand w, List<BoundPostOp<Operand>> links) {
    Slide down = slide(x, conv.window(), w.shape().from(2), 0);
    Slide across = slide(x, conv.window(), w.shape().from(2), 1);
    Dims shape = conv.shape();
    Operand source = conv.groups() == 1 && x.size(1) <= FEW_CHANNELS ? image(x) : adjacentImage(x);
    Operand taps = image(w);
    // A residual is overwritten only where that saves much, as it keeps the layer out of bands.
    boolean inPlace = shape.product() >= x.count();
    return run(
        "conv",
        shape,
        links,
        inPlace,
        output -> {
          if (conv.groups() > 1) {
            Operand packed = emitter.packed(taps, Panels.depthwise(processor, taps.shape()));
            return new Sliding(
                processor, Stencil.Kind.WEIGHTED_SUM, source, down, across, packed, output);
          }
          Optional<Operand> channelWeights =
              method == Method.GENERATED ? Optional.empty() : surveyForWinograd(w);
          if (channelWeights.isEmpty()) {
            Panels panels = Panels.of(processor, taps.shape());
            return new Contraction(
                source, down, across, emitter.packed(taps, panels), panels, output);
          }
          WinogradWeights packing =
              new WinogradWeights(processor, ConvolutionCost.form(method), w.size(0), w.size(1));
          return new WinogradConvolution(
              source,
              down,
              across,
              emitter.packed(emitter.rowMajor(w), packing),
              channelWeights.get(),
              packing,
              output);
        });
  }

  /**
   * Returns how much each input channel counts, or nothing if Winograd's method would show with
   * these weights. That overrules the choice of a method, which knows only their shape.
   */
  private Optional<Operand> surveyForWinograd(Operand w) {
    Layout layout = Layout.rowMajor(ElementType.F32, Dims.of(w.size(1) + 1));
    return emitter
        .known(emitter.derive("survey", new FilterSurvey(), layout, List.of(emitter.rowMajor(w))))
        .filter(survey -> survey.getDouble((int) w.size(1)) != 0)
        .map(survey -> Operand.literal(survey).sliced(0, 0, w.size(1)));
  }

  /** Tells whether each pixel becomes a tile of its own. */
  boolean spreads(Operation conv, Operand x, Operand w) {
    return Convolutions.tiles(conv)
        && w.isWholeConstant()
        && Addressing.reaches(x, w)
        && x.rank() <= 4
        && w.shape().from(2).product() <= MAX_TAPS;
  }

  /** Computes each position within the tiles by a product of its own. */
  Operand spread(Operation conv, Operand x, Operand w, List<BoundPostOp<Operand>> links) {
    Operand source = adjacentImage(x);
    Operand taps = image(w).transposed(Permutation.of(3, 1, 2, 0));
    Panels panels = Panels.of(processor, Dims.of(taps.size(0), 1, 1, taps.size(3)));
    return run(
        "conv_transpose",
        conv.shape(),
        links,
        true,
        output -> {
          List<Contraction> parts = new ArrayList<>();
          for (long i = 0; i < taps.size(1) * taps.size(2); i++) {
            long line = i / taps.size(2);
            long tap = i % taps.size(2);
            Operand packed = emitter.packed(taps.sliced(1, line, 1).sliced(2, tap, 1), panels);
            Output part =
                output.viewed(
                    view ->
                        view.with(
                            view.layout()
                                .sliced(1, line, source.size(1), taps.size(1))
                                .sliced(2, tap, source.size(2), taps.size(2))));
            parts.add(new Contraction(source, Slide.POINT, Slide.POINT, packed, panels, part));
          }
          return new Interleaved(parts, output.result());
        });
  }

  /** Tells whether all windows have one divisor, if they need any. */
  boolean pools(Operation pool, Operand x) {
    boolean even =
        pool.op() == Pool.MAX_POOL || Poolings.countedPads(pool).equals(pool.window().pads());
    return even
        && x.type() == ElementType.F32
        && slides(x, pool.window(), pool.kernel())
        && Poolings.alwaysCoversData(pool);
  }

  Operand pool(Operation pool, Operand x, List<BoundPostOp<Operand>> links) {
    boolean sums = pool.op() == Pool.AVG_POOL;
    BoundPostOp<Operand> division =
        PostOps.dividing(ElementType.F32, pool.kernel().product(), x.rank());
    Operand source = adjacentImage(x);
    return run(
        "pool",
        pool.shape(),
        sums ? Chains.joined(List.of(division), links) : links,
        false,
        output ->
            new Sliding(
                processor,
                sums ? Stencil.Kind.SUM : Stencil.Kind.MAX,
                source,
                slide(x, pool.window(), pool.kernel(), 0),
                slide(x, pool.window(), pool.kernel(), 1),
                null,
                output));
  }

  /** Tells whether a resize repeats each pixel a whole number of times, and does nothing else. */
  boolean repeats(Call resize, Operand x, Dims shape) {
    return x.rank() == 4
        && x.type() == ElementType.F32
        && Addressing.reaches(x)
        && x.size(1) > FEW_CHANNELS
        && x.shape().range(0, 2).equals(shape.range(0, 2))
        && resize.get(Resize.MODE) == Resize.Interpolation.NEAREST
        && IntStream.range(0, 4)
            .allMatch(axis -> new ResizedAxis(resize, axis, x.shape(), shape).repeatsEvenly());
  }

  /** Runs a pass over a view that broadcasts each pixel. */
  Operand repeat(Operand x, Dims shape, List<BoundPostOp<Operand>> links) {
    Operand source = adjacentImage(x);
    Dims split =
        Dims.of(
            x.size(0),
            x.size(2),
            shape.get(2) / x.size(2),
            x.size(3),
            shape.get(3) / x.size(3),
            x.size(1));
    Operand repeated = emitter.reshaped(source, split.with(2, 1).with(4, 1)).expanded(split);
    return run(
        "resize",
        shape,
        links,
        true,
        output ->
            new Elementwise(
                processor,
                repeated,
                output.viewed(view -> view.with(view.layout().reshaped(split).orElseThrow()))));
  }

  private Operand run(
      String kind,
      Dims shape,
      List<BoundPostOp<Operand>> links,
      boolean inPlace,
      Function<Output, RoutineWork> kernel) {
    Set<RoutineFusion.Ability> abilities =
        EnumSet.of(RoutineFusion.Ability.STRIDES, RoutineFusion.Ability.BYTES);
    if (inPlace) {
      abilities.add(RoutineFusion.Ability.IN_PLACE);
    }
    RoutineFusion.Fit fit =
        routineFusion.fit(Format.channelsLast(shape.rank()), shape, 1, links, abilities, null);
    emitter.run(kind, kernel.apply(fit.output().viewed(OwnImages::image)));
    return chains.apply(fit.output().result(), fit.rest());
  }

  private Operand adjacentImage(Operand x) {
    boolean adjacent = x.size(1) == 1 || x.layout().strides().get(1) == 1;
    return image(adjacent ? x : emitter.arranged(x, Format.channelsLast(x.rank())));
  }

  /** Puts the channels last. With one spatial axis, the image has a single line. */
  private static Operand image(Operand x) {
    Dims shape = x.shape().range(0, 2).append(x.shape().from(2).raisedTo(2));
    return x.with(x.layout().reshaped(shape).orElseThrow()).transposed(CHANNELS_LAST);
  }

  /** Tells whether routines can slide such a window over {@code x}. */
  private static boolean slides(Operand x, Window window, Dims kernel) {
    if (window.rank() > 2
        || !Addressing.reaches(x)
        || kernel.stream().anyMatch(taps -> taps > MAX_TAPS)) {
      return false;
    }
    long widest =
        Stream.of(window.strides(), window.dilations(), window.pads())
            .flatMapToLong(Dims::stream)
            .max()
            .orElse(1);
    long pixel = Math.max(x.size(1), Math.abs(x.layout().strides().fromEnd(1)));
    return window.pads().stream().allMatch(pad -> pad >= 0)
        && widest < Addressing.MAX_BYTES / (2L * MAX_TAPS * Float.BYTES) / pixel;
  }

  /** Returns how the window slides down, for axis 0, or across. */
  private static Slide slide(Operand x, Window window, Dims kernel, int imageAxis) {
    int axis = imageAxis + window.rank() - 2;
    if (axis < 0
        || (kernel.get(axis) == 1
            && window.strides().get(axis) == 1
            && window.padsBefore().get(axis) + window.padsAfter().get(axis) == 0)) {
      return Slide.POINT;
    }
    return new Slide(
        x.size(2 + axis),
        (int) kernel.get(axis),
        (int) window.strides().get(axis),
        (int) window.dilations().get(axis),
        (int) window.pads().get(axis));
  }
}
