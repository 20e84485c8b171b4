package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Resize.Interpolation;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.image.Interpolate;
import dev.ingot.runtime.loops.image.Tap;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.Argument;
import dev.ingot.runtime.lowering.epilogue.Head;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.Target;
import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.rows.BlendWork;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lowers resizes: to oneDNN where it would compute the same, and else one axis at a time. */
public final class Resizes {
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final Optional<Processor> processor;

  public Resizes(
      StepEmitter emitter, PostOpLowering postOpLowering, Optional<Processor> processor) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
    this.processor = processor;
  }

  /** With {@code isOutput}, the result will have to be row-major. */
  public StepOperand lower(
      StepOperand x,
      OpCall resize,
      Dims shape,
      List<BoundPostOp<StepOperand>> postOps,
      boolean isOutput) {
    List<ResizedAxis> axes =
        IntStream.range(0, x.rank())
            .mapToObj(axis -> new ResizedAxis(resize, axis, x.shape(), shape))
            .toList();
    boolean reordersEarly =
        isOutput
            && processor.isPresent()
            && resize.get(Resize.MODE) != Interpolation.NEAREST
            && x.rank() == 4
            && x.layout().is(MemoryFormat.channelsLast(4))
            && shape.get(2) >= 2 * x.size(2);
    Optional<Head> head =
        reordersEarly ? Optional.empty() : resamplingHead(x, axes, resize.get(Resize.MODE), shape);
    if (head.isPresent()) {
      return postOpLowering.run(head.get(), postOps);
    }
    StepOperand result = emitter.layouts().strided(x);
    // Inner axes go first, while an enlarged tensor is still small, as their runs are the shortest.
    for (int axis = x.rank() - 1; axis >= 0; axis--) {
      List<List<Tap>> taps = axes.get(axis).taps();
      if (axes.get(axis).isIdentity()) {
        continue;
      }
      if (reordersEarly && axis == 2) {
        result =
            emitter
                .layouts()
                .arranged(
                    result,
                    MemoryFormat.rowMajor(4),
                    Reason.of("outputs are row-major, and it is yet to grow"));
      }
      result =
          resize.get(Resize.MODE) == Interpolation.NEAREST
              ? emitter.gathered(
                  result, axis, taps.stream().mapToLong(tap -> tap.get(0).index()).toArray())
              : interpolated(result, axis, taps);
    }
    // An axis with a position outside is no identity, so this writes to new memory.
    for (int axis = 0; axis < x.rank(); axis++) {
      for (long position : axes.get(axis).outside()) {
        emitter.fill(
            StepOperand.scalar(x.type(), resize.get(Resize.EXTRAPOLATION)),
            result.sliced(axis, position, 1));
      }
    }
    return postOpLowering.apply(result, postOps);
  }

  /**
   * Returns oneDNN's resampling, if it would use the same source elements with the same weights.
   */
  private Optional<Head> resamplingHead(
      StepOperand x, List<ResizedAxis> axes, Interpolation interpolation, Dims shape) {
    int rank = x.rank();
    if (rank < 3
        || rank > 5
        || interpolation == Interpolation.CUBIC
        || !axes.get(0).isIdentity()
        || axes.stream().allMatch(ResizedAxis::isIdentity)) {
      return Optional.empty();
    }
    int channels = axes.get(1).isIdentity() ? 1 : rank - 1;
    if (!axes.get(channels).isIdentity()
        || !axes.stream().allMatch(axis -> axis.isIdentity() || axis.matchesOneDnn())) {
      return Optional.empty();
    }
    PrimitiveOp computation =
        new PrimitiveOp.Resample(
            interpolation == Interpolation.NEAREST ? Algorithm.NEAREST : Algorithm.INTERPOLATE);
    MemoryFormat channelsInside =
        MemoryFormat.ordered(Permutation.moving(rank, channels, rank - 1));
    MemoryFormat own =
        channels == 1 && x.layout().isBlocked() ? x.layout().format() : channelsInside;
    Permutation channelsFirst = Permutation.moving(rank, channels, 1);
    return Stream.of(own, channelsInside)
        .map(
            format -> {
              MemoryFormat described =
                  format.isBlocked() ? format : MemoryFormat.channelsLast(rank);
              Layout layout = format.of(x.type(), shape);
              Argument source =
                  new Argument(
                      Descriptor.of(described.of(x.type(), x.shape().permuted(channelsFirst))),
                      () -> emitter.layouts().arranged(x, format));
              Target target =
                  new Target(
                      layout,
                      described.of(x.type(), shape.permuted(channelsFirst)),
                      Target.direct(layout, channels).channels(),
                      1);
              return new Head(computation, Map.of(Role.SOURCE, source), target);
            })
        .filter(postOpLowering::isFast)
        .findFirst();
  }

  /** Returns {@code x} with each position along {@code axis} a weighted sum of some of its own. */
  private StepOperand interpolated(StepOperand x, int axis, List<List<Tap>> taps) {
    MemoryFormat format = x.layout().format();
    StepOperand result = emitter.allocate(format.of(x.type(), x.shape().with(axis, taps.size())));
    Dims inOrder = x.shape().permuted(format.order());
    int position = format.order().inverse().get(axis);
    Dims merged =
        Dims.of(
            inOrder.range(0, position).product(),
            x.size(axis),
            inOrder.from(position + 1).product());
    if (processor.isPresent()
        && x.type() == ElementType.F32
        && Addressing.reaches(x, result)
        && BlendWork.suits(merged, taps)) {
      StepOperand from =
          emitter.layouts().reshaped(emitter.layouts().dense(x).transposed(format.order()), merged);
      StepOperand to =
          emitter
              .layouts()
              .reshaped(result.transposed(format.order()), merged.with(1, taps.size()));
      emitter
          .journal()
          .remark(Topic.ALGORITHM, "blends along axis %s alone, as a resize is separable", axis);
      emitter.run("resize", new BlendWork(processor.get(), from, taps, to));
    } else {
      if (processor.isPresent()) {
        emitter
            .journal()
            .decline(
                Reason.of("the one for interpolation needs a few taps over long rows of floats"));
      }
      emitter.loop("resize", new Interpolate(axis, taps), result, List.of(x));
    }
    return result;
  }
}
