package dev.ingot.runtime.lowering.family;

import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.primitive.Coverage;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.stream.LongStream;

/** Restates a convolution, with the same weights and result, within oneDNN's {@link Coverage}. */
public final class CoveredWindows {
  private final StepEmitter emitter;
  private final Assemblies assemblies;

  /** What a convolution slides over, and how. */
  public record WindowSource(StepOperand data, WindowGeometry window) {
    private Dims sizes() {
      return data.shape().from(2);
    }
  }

  public CoveredWindows(StepEmitter emitter, Assemblies assemblies) {
    this.emitter = emitter;
    this.assemblies = assemblies;
  }

  /** Restates the convolution of {@code x}, whose padding is the one element of {@code fill}. */
  public WindowSource restate(StepOperand x, StepOperand fill, WindowGeometry window, Dims kernel) {
    WindowSource source = new WindowSource(x, window);
    if (!Coverage.includesPadding(window, kernel, source.sizes(), x.type() == ElementType.F32)) {
      source = padded(source, fill);
    }
    for (int axis = 0; axis < window.rank(); axis++) {
      if (!Coverage.includesStride(source.window(), kernel, source.sizes(), axis)) {
        source = withTapsOnly(padded(source, fill), kernel, axis);
      }
    }
    return Coverage.hasIdleStride(source.window(), kernel, source.sizes())
        ? withoutIdleStride(source, kernel)
        : source;
  }

  /** Writes the padding out. */
  private WindowSource padded(WindowSource source, StepOperand fill) {
    WindowGeometry window = source.window();
    if (window.equals(window.withoutPads())) {
      return source;
    }
    emitter
        .journal()
        .remark(
            Topic.LAYOUT,
            "its padding is written out, as oneDNN is not trusted with these windows");
    Dims pads = Dims.of(0, 0).append(window.padsBefore()).append(0, 0).append(window.padsAfter());
    return new WindowSource(
        assemblies.padWith(
            emitter.layouts().reshaped(fill, Dims.of()),
            emitter.layouts().strided(source.data()),
            pads),
        window.withoutPads());
  }

  /** Keeps only what the taps read along an axis without padding, so that the windows touch. */
  private WindowSource withTapsOnly(WindowSource source, Dims kernel, int axis) {
    WindowGeometry window = source.window();
    emitter
        .journal()
        .remark(
            Topic.LAYOUT,
            "gathers what the taps read, as oneDNN is not trusted with a stride above the kernel's size");
    long taps = kernel.get(axis);
    long[] read =
        LongStream.range(0, window.positions(source.sizes(), kernel).get(axis) * taps)
            .map(
                i ->
                    i / taps * window.strides().get(axis) + i % taps * window.dilations().get(axis))
            .toArray();
    return new WindowSource(
        emitter.gathered(emitter.layouts().strided(source.data()), 2 + axis, read),
        new WindowGeometry(
            window.strides().with(axis, taps), window.dilations().with(axis, 1), window.pads()));
  }

  /** Drops the stride of the last axis, and the columns that its one window leaves unread. */
  private WindowSource withoutIdleStride(WindowSource source, Dims kernel) {
    WindowGeometry window = source.window();
    StepOperand x = source.data();
    int last = window.rank() - 1;
    long reach = window.extent(kernel, last) - window.pads().get(last);
    long read = Math.min(reach, x.size(2 + last));
    return new WindowSource(
        read == x.size(2 + last) ? x : emitter.layouts().strided(x).sliced(2 + last, 0, read),
        new WindowGeometry(
            window.strides().with(last, 1),
            window.dilations(),
            window.pads().with(window.rank() + last, reach - read)));
  }
}
