package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion.Ability;
import dev.ingot.runtime.lowering.family.Convolutions;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.WindowAxis;
import dev.ingot.runtime.tiling.gemm.GemmConvolution;
import dev.ingot.runtime.tiling.gemm.InterleavedConvolutions;
import dev.ingot.runtime.tiling.gemm.Panels;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;

/**
 * Lowers a transposed convolution to one direct convolution for each combination of {@link
 * WindowPhase}s, which multiplies no inserted zeros.
 */
final class JitTransposedConvolutions {
  /** The most combinations of phases, each of which has weights and calls of its own. */
  private static final int MAX_PARTS = 64;

  private final Processor processor;
  private final StepEmitter emitter;
  private final Journal journal;
  private final JitWindows windows;
  private final JitConvolutions convolutions;

  /** A phase along each spatial axis, and the packed taps that they meet. */
  private record PhaseWeights(List<WindowPhase> phases, Panels panels, StepOperand weights) {}

  JitTransposedConvolutions(
      Processor processor, StepEmitter emitter, JitWindows windows, JitConvolutions convolutions) {
    this.processor = processor;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.windows = windows;
    this.convolutions = convolutions;
  }

  boolean takes(Operation conv, StepOperand x, StepOperand w) {
    WindowGeometry window = conv.window();
    if (!convolutions.hasPackedWeights(w)
        || !journal.require(
            window.strides().product() <= MAX_PARTS,
            "its strides make over %s phases",
            MAX_PARTS)) {
      return false;
    }
    Dims mostTaps =
        Dims.generate(
            window.rank(),
            axis -> phases(conv, axis).stream().mapToLong(WindowPhase::taps).max().orElseThrow());
    // A negative pad only adds results that see padding alone.
    WindowGeometry reach = window.pads(window.pads().stream().map(Math::abs).toArray());
    return windows.slides(x, reach, mostTaps)
        && convolutions.fillsVectors(
            conv.groups(), w.size(1) * conv.groups(), w.size(0) / conv.groups());
  }

  StepOperand lower(
      Operation conv, StepOperand x, StepOperand w, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand source = windows.adjacentImage(x);
    journal.remark(
        Topic.ALGORITHM,
        Convolutions.tiles(conv)
            ? "a GEMM for each tap, as its windows tile the result"
            : "a direct convolution for each phase of its strides, which multiplies no zeros");
    StepOperand filters = outputMajor(w, conv.groups());
    if (conv.groups() > 1) {
      convolutions.remarkOnGroups(conv.groups(), filters);
    }
    StepOperand taps = ConvolutionPanels.taps(processor, emitter, filters, conv.groups());
    long weightsPerChannel = w.shape().from(1).product();
    return windows.run(
        "conv_transpose",
        conv.shape(),
        postOps,
        EnumSet.of(Ability.IN_PLACE),
        output -> {
          List<PhaseWeights> parts =
              combinations(conv).stream().map(phases -> part(phases, taps, conv.groups())).toList();
          return sizes ->
              interleaved(source.resolved(sizes), parts, weightsPerChannel, output.resolved(sizes));
        });
  }

  /**
   * Turns weights {@code [in, out of a group, tap...]} into {@code [out, in of a group, tap...]}.
   */
  private StepOperand outputMajor(StepOperand w, int groups) {
    Dims kernel = w.shape().from(2);
    long inputs = w.size(0) / groups;
    StepOperand split =
        emitter.layouts().reshaped(w, Dims.of(groups, inputs, w.size(1)).append(kernel));
    return emitter
        .layouts()
        .reshaped(
            split.transposed(Permutation.moving(split.rank(), 1, 2)),
            Dims.of(groups * w.size(1), inputs).append(kernel))
        .withoutPrimitives();
  }

  private static List<WindowPhase> phases(Operation conv, int axis) {
    List<WindowPhase> phases = new ArrayList<>();
    for (long start = 0; start < conv.window().strides().get(axis); start++) {
      phases.add(WindowPhase.of(conv.window(), axis, conv.kernel().get(axis), start));
    }
    return phases;
  }

  /** Lists the combinations of phases that have any results. */
  private static List<List<WindowPhase>> combinations(Operation conv) {
    List<List<WindowPhase>> combinations = List.of(List.of());
    for (int axis = 0; axis < conv.window().rank(); axis++) {
      List<List<WindowPhase>> longer = new ArrayList<>();
      for (List<WindowPhase> outer : combinations) {
        for (WindowPhase phase : phases(conv, axis)) {
          if (conv.shape().exceeds(2 + axis, phase.start())) {
            longer.add(Lists.concat(outer, List.of(phase)));
          }
        }
      }
      combinations = longer;
    }
    return combinations;
  }

  private PhaseWeights part(List<WindowPhase> phases, StepOperand taps, int groups) {
    Layout met = taps.layout();
    for (int i = 0; i < phases.size(); i++) {
      WindowPhase phase = phases.get(i);
      met =
          met.sliced(
              axis(taps, phases, i), phase.lastTap(), Math.max(1, phase.taps()), -phase.tapStep());
    }
    Panels panels = ConvolutionPanels.of(processor, taps.with(met), groups);
    return new PhaseWeights(phases, panels, emitter.layouts().packed(taps.with(met), panels));
  }

  private static JitWork interleaved(
      StepOperand source, List<PhaseWeights> parts, long weightsPerChannel, Output output) {
    return new InterleavedConvolutions(
        parts.stream().map(part -> convolution(source, part, output)).toList(),
        output.result(),
        2 * source.count() * weightsPerChannel);
  }

  private static GemmConvolution convolution(StepOperand source, PhaseWeights part, Output whole) {
    List<WindowPhase> phases = part.phases();
    WindowAxis[] slides = {WindowAxis.POINT, WindowAxis.POINT, WindowAxis.POINT};
    Output output = whole;
    for (int i = 0; i < phases.size(); i++) {
      WindowPhase phase = phases.get(i);
      int axis = axis(source, phases, i);
      long results = whole.result().size(axis);
      slides[slides.length - phases.size() + i] = phase.slide(source.size(axis), results);
      output =
          output.viewed(
              view ->
                  view.with(
                      view.layout()
                          .sliced(axis, phase.start(), phase.count(results), phase.stride())));
    }
    return new GemmConvolution(
        source, slides[0], slides[1], slides[2], part.weights(), part.panels(), output);
  }

  /** Returns the axis of phase number {@code index} in a view with channels last. */
  private static int axis(StepOperand view, List<WindowPhase> phases, int index) {
    return view.rank() - 1 - phases.size() + index;
  }
}
