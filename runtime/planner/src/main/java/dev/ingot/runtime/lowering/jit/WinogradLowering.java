package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.conv.Winograd;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.image.FilterSurvey;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.conv.WinogradConvolution;
import dev.ingot.runtime.tiling.conv.WinogradWeights;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Applies Winograd's method to a convolution, where it does not show. */
final class WinogradLowering {
  /** The most lines under a tile in all frames, each of which is an argument of the kernels. */
  private static final int MAX_LINES = TaskDispatcher.MAX_ARGUMENTS - 4;

  private final Processor processor;
  private final StepEmitter emitter;

  WinogradLowering(Processor processor, StepEmitter emitter) {
    this.processor = processor;
    this.emitter = emitter;
  }

  /** Lists the forms for a convolution's window. */
  static List<Winograd> forms(Operation conv) {
    WindowGeometry window = conv.window();
    int first = Math.max(0, window.rank() - 2);
    return Stream.of(Winograd.values())
        .filter(form -> conv.kernel().from(first).equals(Dims.filled(2, form.window())))
        .filter(form -> window.strides().from(first).equals(Dims.filled(2, form.stride())))
        .filter(form -> form.stride() == 1 || window.dilations().from(first).product() == 1)
        .filter(form -> form.frames() == 1 || slidesPlainlyOverFrames(conv))
        .toList();
  }

  /** Returns the form that a method stands for, unless it is the direct one. */
  static Optional<Winograd> form(Operation conv, Method method) {
    return forms(conv).stream().filter(form -> ConvolutionCost.method(form) == method).findFirst();
  }

  private static boolean slidesPlainlyOverFrames(Operation conv) {
    WindowGeometry window = conv.window();
    return window.rank() == 3
        && conv.kernel().has(0, 3)
        && window.strides().has(0, 1)
        && window.dilations().has(0, 1);
  }

  /** Tells why a convolution without groups cannot take the method, whatever its weights hold. */
  Optional<Reason> obstacle(Operation conv, StepOperand w) {
    WindowGeometry window = conv.window();
    List<Winograd> forms = forms(conv);
    if (forms.isEmpty()) {
      int first = Math.max(0, window.rank() - 2);
      return Optional.of(
          Reason.of(
              "it has no form for a kernel of %s with strides %s and dilations %s",
              conv.kernel().from(first),
              window.strides().from(first),
              window.dilations().from(first)));
    }
    if (forms.stream().anyMatch(form -> frames(w) * form.points() > MAX_LINES)) {
      return Optional.of(Reason.of("its window has too many frames"));
    }
    if (w.size(1) <= JitWindows.FEW_CHANNELS) {
      return Optional.of(Reason.of("it has at most %s input channels", JitWindows.FEW_CHANNELS));
    }
    if (w.storage().bytes() >= Addressing.MAX_BYTES / 16) {
      return Optional.of(Reason.of("its transformed weights would be too large to address"));
    }
    return emitter.isOnDisk(w)
        ? Optional.of(Reason.of("its weights come from disk, and would be several times as large"))
        : Optional.empty();
  }

  /** Returns the work on a source with channels last, unless the weights rule the method out. */
  Optional<WorkRecipe> recipe(
      Winograd form, StepOperand source, WindowAxes slides, StepOperand w, Output output) {
    Optional<StepOperand> channelWeights = survey(w, form);
    if (channelWeights.isEmpty()) {
      emitter
          .journal()
          .remark(
              Topic.ALGORITHM,
              "direct after all, as Winograd's rounding would show with these weights");
      return Optional.empty();
    }
    WinogradWeights packing = new WinogradWeights(processor, form, w.size(0), frames(w), w.size(1));
    StepOperand packed =
        emitter
            .layouts()
            .packed(
                emitter
                    .layouts()
                    .reshaped(
                        emitter.layouts().rowMajor(w),
                        Dims.of(
                            w.size(0), w.size(1), (long) frames(w) * form.window(), form.window())),
                packing);
    return Optional.of(
        sizes ->
            new WinogradConvolution(
                source.resolved(sizes),
                slides.deep(sizes),
                slides.down(sizes),
                slides.across(sizes),
                packed,
                channelWeights.get(),
                packing,
                output.resolved(sizes)));
  }

  /**
   * Returns how much each input channel counts, or nothing if Winograd's method would show with
   * these weights. That overrules the choice of a method, which knows only their shape.
   */
  private Optional<StepOperand> survey(StepOperand w, Winograd form) {
    int inputs = (int) (w.shape().from(1).product() / form.taps());
    Layout layout = Layout.rowMajor(ElementType.F32, Dims.of(inputs + 1L));
    StepOperand filters =
        emitter
            .layouts()
            .reshaped(emitter.layouts().rowMajor(w), Dims.of(w.size(0), inputs, form.taps()));
    return emitter
        .known(emitter.derive("survey", new FilterSurvey(), layout, List.of(filters)))
        .filter(survey -> survey.getDouble(inputs) != 0)
        .map(survey -> byFrames(survey, inputs / (int) w.size(1), (int) w.size(1)));
  }

  /** Reorders one float for each channel and frame so that those of a frame are adjacent. */
  private static StepOperand byFrames(Tensor survey, int frames, int channels) {
    Tensor reordered = Tensor.zeros(ElementType.F32, (long) frames * channels);
    for (int i = 0; i < frames * channels; i++) {
      reordered.setDouble(i, survey.getDouble(i % channels * frames + i / channels));
    }
    return StepOperand.literal(reordered);
  }

  private static int frames(StepOperand w) {
    return (int) w.shape().dropLast(2).from(2).product();
  }
}
