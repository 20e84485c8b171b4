package dev.ingot.runtime.lowering;

import dev.ingot.runtime.dnnl.Algorithm;
import dev.ingot.runtime.dnnl.Computation;
import dev.ingot.runtime.dnnl.Descriptor;
import dev.ingot.runtime.dnnl.Role;
import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.IndexLoops;
import dev.ingot.runtime.loops.Tap;
import dev.ingot.runtime.plan.Operand;
import dev.ingot.runtime.program.Assembly;
import dev.ingot.runtime.program.Interpolation;
import dev.ingot.runtime.program.PadMode;
import dev.ingot.runtime.program.Resampling;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.Permutation;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Lowers padding, resizing and counting. Each keeps the order of axes that it is given. */
final class Assemblies {
  private final Emitter emitter;
  private final Chains chains;

  Assemblies(Emitter emitter, Chains chains) {
    this.emitter = emitter;
    this.chains = chains;
  }

  Operand lower(Assembly operation, List<Operand> operands, Dims shape, List<Link> links) {
    if (operation instanceof Assembly.Resize resize) {
      return resize(operands.get(0), resize.resampling(), shape, links);
    }
    Operand result;
    if (operation instanceof Assembly.Pad pad) {
      Operand x = emitter.strided(operands.get(0));
      Operand fill =
          pad.fill() == null
              ? Operand.scalar(x.type(), 0)
              : emitter.reshaped(operands.get(1), Dims.of());
      result =
          pad.mode() == PadMode.CONSTANT
              ? padWith(fill, x, pad.pads())
              : padFromData(pad.mode(), x, pad.pads(), shape);
    } else {
      result =
          emitter.compute(
              "iota", IndexLoops.iota(), Layout.rowMajor(ElementType.I64, shape), List.of());
    }
    return chains.apply(result, links);
  }

  /** Surrounds {@code x}, which is not blocked, with the one element of {@code fill}. */
  Operand padWith(Operand fill, Operand x, Dims pads) {
    Dims shape =
        Dims.generate(x.rank(), axis -> pads.get(axis) + x.size(axis) + pads.get(x.rank() + axis));
    Operand result = emitter.allocate(x.layout().format().of(x.type(), shape));
    Operand inside = result;
    for (int axis = 0; axis < x.rank(); axis++) {
      long before = pads.get(axis);
      fill(fill, inside.sliced(axis, 0, before));
      fill(fill, inside.sliced(axis, before + x.size(axis), pads.get(x.rank() + axis)));
      inside = inside.sliced(axis, before, x.size(axis));
    }
    emitter.copy(x, inside);
    return result;
  }

  private Operand padFromData(PadMode mode, Operand x, Dims pads, Dims shape) {
    Operand result = x;
    for (int axis = 0; axis < x.rank(); axis++) {
      long size = x.size(axis);
      long period = Math.max(1, 2 * size - 2);
      LongUnaryOperator source =
          switch (mode) {
            case REFLECT -> i -> Math.min(Math.floorMod(i, period), Math.floorMod(-i, period));
            case WRAP -> i -> Math.floorMod(i, size);
            case EDGE, CONSTANT -> i -> Math.max(0, Math.min(size - 1, i));
          };
      if (shape.get(axis) != size) {
        result =
            take(
                result,
                axis,
                LongStream.range(-pads.get(axis), shape.get(axis) - pads.get(axis))
                    .map(source)
                    .toArray());
      }
    }
    return result;
  }

  private Operand resize(Operand x, Resampling resampling, Dims shape, List<Link> links) {
    List<ResizedAxis> axes =
        IntStream.range(0, x.rank())
            .mapToObj(axis -> new ResizedAxis(resampling, axis, x.shape(), shape))
            .toList();
    Optional<Head> head = resamplingHead(x, axes, resampling.interpolation(), shape);
    if (head.isPresent()) {
      return chains.run(head.get(), links);
    }
    Operand result = emitter.strided(x);
    // Inner axes go first, while an enlarged tensor is still small, as their runs are the shortest.
    for (int axis = x.rank() - 1; axis >= 0; axis--) {
      List<List<Tap>> taps = axes.get(axis).taps();
      if (axes.get(axis).isIdentity()) {
        continue;
      }
      result =
          resampling.interpolation() == Interpolation.NEAREST
              ? take(result, axis, taps.stream().mapToLong(tap -> tap.get(0).index()).toArray())
              : emitter.interpolated(result, axis, taps);
    }
    // An axis with a position outside is no identity, so this writes to new memory.
    for (int axis = 0; axis < x.rank(); axis++) {
      for (long position : axes.get(axis).outside()) {
        fill(
            Operand.scalar(x.type(), resampling.extrapolation()), result.sliced(axis, position, 1));
      }
    }
    return chains.apply(result, links);
  }

  /**
   * Returns oneDNN's resampling, if it would use the same source elements with the same weights.
   */
  private Optional<Head> resamplingHead(
      Operand x, List<ResizedAxis> axes, Interpolation interpolation, Dims shape) {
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
    Computation computation =
        new Computation.Resample(
            interpolation == Interpolation.NEAREST ? Algorithm.NEAREST : Algorithm.INTERPOLATE);
    Format channelsInside = Format.ordered(Permutation.moving(rank, channels, rank - 1));
    Format own = channels == 1 && x.layout().isBlocked() ? x.layout().format() : channelsInside;
    Permutation channelsFirst = Permutation.moving(rank, channels, 1);
    return Stream.of(own, channelsInside)
        .map(
            format -> {
              Format described = format.isBlocked() ? format : Format.channelsLast(rank);
              Layout layout = format.of(x.type(), shape);
              Argument source =
                  new Argument(
                      Descriptor.of(described.of(x.type(), channelsFirst.apply(x.shape()))),
                      () -> emitter.arranged(x, format));
              Target target =
                  new Target(
                      layout,
                      described.of(x.type(), channelsFirst.apply(shape)),
                      Target.direct(layout, channels).channels(),
                      1);
              return new Head(computation, Map.of(Role.SOURCE, source), target);
            })
        .filter(chains::isFast)
        .findFirst();
  }

  /** Gathers along {@code axis} in the order of memory, so that whole runs are copied. */
  private Operand take(Operand x, int axis, long[] indices) {
    Permutation order = x.layout().format().order();
    Operand source = emitter.rowMajor(x.transposed(order));
    int position = order.inverse().get(axis);
    Layout layout = Layout.rowMajor(x.type(), source.shape().with(position, indices.length));
    List<Operand> operands = List.of(source, Operand.literal(Tensor.of(indices, indices.length)));
    return emitter
        .compute("gather", IndexLoops.gather(position), layout, operands)
        .transposed(order.inverse());
  }

  private void fill(Operand element, Operand target) {
    emitter.copy(element.expanded(target.shape()), target);
  }
}
