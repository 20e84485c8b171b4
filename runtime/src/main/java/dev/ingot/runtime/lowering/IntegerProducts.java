package dev.ingot.runtime.lowering;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Bounds;
import dev.ingot.runtime.loops.SplitWeights;
import dev.ingot.runtime.lowering.chain.Chains;
import dev.ingot.runtime.lowering.chain.PostOps;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Remark.Topic;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.Permutation;
import dev.ingot.runtime.shape.Window;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Lowers products of 8-bit tensors, exactly, to the one that oneDNN is fast at: {@code u8} less one
 * zero point, by {@code i8}.
 *
 * <p>The weights less their zero points may not fit an {@code i8}, and without VNNI they must stay
 * within 64, or a pair of products saturates. So each weight is split into terms that are small
 * enough, and the other operand is repeated as often along the summed axis. Constant weights are
 * split only as far as their own values need.
 */
final class IntegerProducts {
  /** Twice 255 times this is the most that fits 16 bits. */
  private static final int SAFE_IN_PAIRS = 64;

  /** Some kernels pass a sum through a float, which holds whole numbers up to this one. */
  private static final long EXACT_IN_FLOAT = 1 << 24;

  private static final BoundPostOp<Operand> TO_FLOATS = PostOps.cast(ElementType.F32);

  private final Emitter emitter;
  private final Chains chains;
  private final Products products;
  private final Convolutions convolutions;

  IntegerProducts(Emitter emitter, Chains chains, Products products, Convolutions convolutions) {
    this.emitter = emitter;
    this.chains = chains;
    this.products = products;
    this.convolutions = convolutions;
  }

  /**
   * The product of {@code u8} activations, summed along their last axis, and {@code i8} weights.
   */
  private interface Core {
    Operand run(Operand activations, Operand weights, List<BoundPostOp<Operand>> links);
  }

  /**
   * Weights and their zero points.
   *
   * @param axis the axis that is summed together with the last of the activations
   * @param taps how many products each position along that axis adds to a sum
   * @param sumsWide whether the kernel sums in 32 bits from the start
   */
  private record Factor(
      Operand values, Operand zeroPoints, int axis, long taps, boolean sumsWide) {}

  Operand multiply(
      Operand a, Operand b, Operand aZero, Operand bZero, List<BoundPostOp<Operand>> links) {
    int rank = Math.max(a.rank(), b.rank());
    Factor factor = new Factor(b, single(bZero), b.rank() - 2, 1, emitter.oneDnn().hasVnni());
    if (aZero.count() == 1) {
      return contract(unsigned(a), factor, matmul(zeroPoint(aZero), rank), links);
    }
    // With a zero point for each row, (a - z) b is a b less z times the sums of b's columns.
    Operand ones = Operand.scalar(ElementType.U8, 1).expanded(Dims.of(1, a.shape().fromEnd(1)));
    Operand sums = contract(ones, factor, matmul(null, b.rank()), List.of());
    Operand zeros = chains.cast(unsigned(aZero), ElementType.I32);
    Dims shape = sums.shape().broadcastWith(zeros.shape()).orElseThrow().raisedTo(rank);
    BoundPostOp<Operand> timesZeros =
        BoundPostOp.binary(Binary.MUL, zeros.expanded(zeros.shape().raisedTo(rank)));
    Operand excess = chains.apply(sums.expanded(shape), List.of(timesZeros));
    Operand product = contract(unsigned(a), factor, matmul(null, rank), List.of());
    return chains.apply(
        product, Chains.joined(List.of(BoundPostOp.binary(Binary.SUB, excess)), links));
  }

  Operand convolve(
      Operand x,
      Operand w,
      Operand xZero,
      Operand wZero,
      Window window,
      int groups,
      List<BoundPostOp<Operand>> links) {
    if (x.count() == 0) {
      Dims shape =
          Dims.of(x.size(0), w.size(0))
              .append(window.positions(x.shape().from(2), w.shape().from(2)));
      return chains.apply(Operand.scalar(ElementType.I32, 0).expanded(shape), links);
    }
    Operand zeroPoint = zeroPoint(xZero);
    Operand source = unsigned(x);
    Permutation channelsLast = Permutation.channelsLast(x.rank());
    Dims pixels = channelsLast.apply(x.shape()).dropLast(1);
    Core core =
        (activations, weights, rest) -> {
          Operand merged =
              emitter.reshaped(activations, pixels.append(activations.count() / pixels.product()));
          return chains.run(
              convolutions.integerHead(
                  merged.transposed(channelsLast.inverse()), weights, zeroPoint, window, groups),
              rest);
        };
    // The generated code for a depthwise convolution has no channels to pair.
    boolean sumsWide =
        emitter.oneDnn().hasVnni()
            || (groups > 1
                && w.size(0) == groups
                && w.size(1) == 1
                && chains.isFast(
                    convolutions.integerHead(
                        source,
                        w.with(w.layout().with(ElementType.I8)),
                        zeroPoint,
                        window,
                        groups)));
    Operand grouped =
        emitter.reshaped(source.transposed(channelsLast), pixels.append(groups, w.size(1)));
    return contract(
        grouped,
        new Factor(w, single(wZero), 1, w.shape().from(2).product(), sumsWide),
        core,
        links);
  }

  private Core matmul(@Nullable Operand zeroPoint, int rank) {
    return (a, b, links) -> products.multiply(a, b, zeroPoint, links, Permutation.identity(rank));
  }

  private Operand contract(
      Operand activations, Factor factor, Core core, List<BoundPostOp<Operand>> links) {
    List<BoundPostOp<Operand>> early = castingEarly(links);
    long depth = activations.shape().fromEnd(1);
    long chunk = Math.max(1, EXACT_IN_FLOAT / (255 * 255 * factor.taps()));
    if (depth <= chunk || (!early.isEmpty() && early.get(0).casts(ElementType.F32))) {
      return split(activations, factor.values(), factor, core, early);
    }
    // The result stays an integer, so it is summed in pieces that no kernel can round.
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            "sums %s products at a time, as oneDNN may round a larger integer",
            chunk * factor.taps());
    Operand total = null;
    for (long start = 0; start < depth; start += chunk) {
      long count = Math.min(chunk, depth - start);
      List<BoundPostOp<Operand>> addition =
          total == null ? List.of() : List.of(BoundPostOp.binary(Binary.ADD, total));
      total =
          split(
              activations.sliced(activations.rank() - 1, start, count),
              factor.values().sliced(factor.axis(), start, count),
              factor,
              core,
              addition);
    }
    return chains.apply(Objects.requireNonNull(total), links);
  }

  /** Moves a cast to floats ahead of an integer bias, so that both fuse. */
  private List<BoundPostOp<Operand>> castingEarly(List<BoundPostOp<Operand>> links) {
    if (links.size() > 1
        && links.get(0).op() == Binary.ADD
        && links.get(1).casts(ElementType.F32)) {
      BoundPostOp<Operand> asFloats =
          BoundPostOp.binary(Binary.ADD, chains.cast(links.get(0).other(), ElementType.F32));
      return Chains.joined(List.of(TO_FLOATS, asFloats), links.subList(2, links.size()));
    }
    return links;
  }

  private Operand split(
      Operand activations,
      Operand weights,
      Factor factor,
      Core core,
      List<BoundPostOp<Operand>> links) {
    int parts = parts(factor);
    int axis = factor.axis();
    Layout layout =
        Layout.rowMajor(ElementType.I8, weights.shape().with(axis, weights.size(axis) * parts));
    if (parts == 1 && isCentred(factor)) {
      return core.run(activations, weights, links);
    }
    if (parts > 1) {
      emitter
          .journal()
          .remark(
              Topic.ALGORITHM,
              "splits each weight into %s terms, as %s",
              parts,
              emitter.oneDnn().hasVnni()
                  ? "less its zero point it may not fit an i8"
                  : "pairs of products saturate without VNNI");
    }
    Operand terms =
        emitter.derive(
            "split_weights",
            new SplitWeights(axis, parts),
            layout,
            List.of(weights, factor.zeroPoints()));
    Dims outer = activations.shape().dropLast(1);
    long depth = activations.shape().fromEnd(1);
    Operand repeated =
        emitter.reshaped(activations, outer.append(1, depth)).expanded(outer.append(parts, depth));
    return core.run(emitter.reshaped(repeated, outer.append(parts * depth)), terms, links);
  }

  /** Returns the number of terms into which any weight, less its zero point, splits. */
  private int parts(Factor factor) {
    if (factor.sumsWide() && isCentred(factor)) {
      return 1;
    }
    LongSummaryStatistics values = bounds(factor.values());
    LongSummaryStatistics zeros = bounds(factor.zeroPoints());
    long below = Math.max(1, zeros.getMax() - values.getMin());
    long above = Math.max(1, values.getMax() - zeros.getMin());
    int parts = 1;
    while (below > (long) parts * -Byte.MIN_VALUE || above > (long) parts * Byte.MAX_VALUE) {
      parts++;
    }
    // A depthwise convolution sums wide only while it is one, which splitting ends.
    boolean wide = factor.sumsWide() && (parts == 1 || emitter.oneDnn().hasVnni());
    return wide ? parts : (int) ((Math.max(below, above) + SAFE_IN_PAIRS - 1) / SAFE_IN_PAIRS);
  }

  /** Tells whether oneDNN takes the weights as they are, saturation aside. */
  private boolean isCentred(Factor factor) {
    LongSummaryStatistics zeros = bounds(factor.zeroPoints());
    return factor.values().type() == ElementType.I8 && zeros.getMin() == 0 && zeros.getMax() == 0;
  }

  /** Returns the least and the greatest element of a constant, and else those of its type. */
  private LongSummaryStatistics bounds(Operand bytes) {
    if (bytes.storage() instanceof Constant && bytes.count() > 0) {
      Layout pair = Layout.rowMajor(bytes.type(), Dims.of(2));
      Operand found = new Operand(new Constant.Derived(new Bounds(), pair, List.of(bytes)), pair);
      return LongStream.of(emitter.known(found).orElseThrow().toLongArray()).summaryStatistics();
    }
    long lowest = bytes.type() == ElementType.U8 ? 0 : Byte.MIN_VALUE;
    return LongStream.of(lowest, lowest + 255).summaryStatistics();
  }

  /** Adds 128 to an {@code i8}. Doing so to an operand and its zero point changes no difference. */
  private Operand unsigned(Operand operand) {
    if (operand.type() == ElementType.U8) {
      return operand;
    }
    Operand offset = Operand.scalar(ElementType.U8, 128).expanded(Dims.filled(operand.rank(), 1));
    return chains.apply(
        operand, List.of(PostOps.cast(ElementType.U8), BoundPostOp.binary(Binary.ADD, offset)));
  }

  /** Returns the zero point of unsigned activations as oneDNN takes it, unless it is zero. */
  private @Nullable Operand zeroPoint(Operand zero) {
    Optional<Float> known =
        emitter.scalar(zero).map(value -> zero.type() == ElementType.U8 ? value : value + 128);
    if (known.isPresent()) {
      return known.get() == 0
          ? null
          : Operand.scalar(ElementType.I32, known.get()).expanded(Dims.of(1));
    }
    return emitter.reshaped(chains.cast(unsigned(zero), ElementType.I32), Dims.of(1));
  }

  /** Drops the axes of a lone zero point, which may have more of them than its operand. */
  private Operand single(Operand zero) {
    return zero.count() == 1 ? emitter.reshaped(zero, Dims.of()) : zero;
  }
}
