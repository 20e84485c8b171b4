package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.quantized.Bounds;
import dev.ingot.runtime.loops.quantized.SplitWeights;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Lowers matmuls and convolutions of 8-bit tensors, exactly, to the form that oneDNN is fast at:
 * {@code u8} less one zero point, by {@code i8}.
 *
 * <p>The weights less their zero points may not fit an {@code i8}, and without VNNI they must stay
 * within 64, or a pair of products saturates. So each weight is split into terms that are small
 * enough, and the other operand is repeated as often along the summed axis. Constant weights are
 * split only as far as their own values need.
 */
public final class IntegerMatmuls {
  /** Twice 255 times this is the most that fits 16 bits. */
  private static final int SAFE_IN_PAIRS = 64;

  /** Some kernels pass a sum through a float, which holds whole numbers up to this one. */
  private static final long EXACT_IN_FLOAT = 1 << 24;

  private static final BoundPostOp<StepOperand> TO_FLOATS = PostOps.cast(ElementType.F32);

  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final Matmuls matmuls;
  private final Convolutions convolutions;

  public IntegerMatmuls(
      StepEmitter emitter,
      PostOpLowering postOpLowering,
      Matmuls matmuls,
      Convolutions convolutions) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
    this.matmuls = matmuls;
    this.convolutions = convolutions;
  }

  /**
   * The product of {@code u8} activations, summed along their last axis, and {@code i8} weights.
   */
  private interface Core {
    StepOperand run(
        StepOperand activations, StepOperand weights, List<BoundPostOp<StepOperand>> postOps);
  }

  /**
   * Weights and their zero points.
   *
   * @param axis the axis that is summed together with the last of the activations
   * @param taps how many products each position along that axis adds to a sum
   * @param sumsWide whether the kernel sums in 32 bits from the start
   */
  private record Factor(
      StepOperand values, StepOperand zeroPoints, int axis, long taps, boolean sumsWide) {}

  public StepOperand multiply(
      StepOperand a,
      StepOperand b,
      StepOperand aZero,
      StepOperand bZero,
      List<BoundPostOp<StepOperand>> postOps) {
    int rank = Math.max(a.rank(), b.rank());
    Factor factor = new Factor(b, single(bZero), b.rank() - 2, 1, emitter.oneDnn().hasVnni());
    if (aZero.count() == 1) {
      return sumProducts(
          unsigned(postOpLowering, a), factor, matmul(zeroPoint(aZero), rank), postOps);
    }
    // With a zero point for each row, (a - z) b is a b less z times the sums of b's columns.
    StepOperand ones =
        StepOperand.scalar(ElementType.U8, 1).expanded(Dims.of(1, a.shape().fromEnd(1)));
    StepOperand sums = sumProducts(ones, factor, matmul(null, b.rank()), List.of());
    StepOperand zeros = postOpLowering.cast(unsigned(postOpLowering, aZero), ElementType.I32);
    Dims shape = sums.shape().broadcastWith(zeros.shape()).orElseThrow().raisedTo(rank);
    BoundPostOp<StepOperand> timesZeros =
        BoundPostOp.binary(Binary.MUL, zeros.expanded(zeros.shape().raisedTo(rank)));
    StepOperand excess = postOpLowering.apply(sums.expanded(shape), List.of(timesZeros));
    StepOperand product =
        sumProducts(unsigned(postOpLowering, a), factor, matmul(null, rank), List.of());
    return postOpLowering.apply(
        product, Lists.concat(List.of(BoundPostOp.binary(Binary.SUB, excess)), postOps));
  }

  public StepOperand convolve(
      StepOperand x,
      StepOperand w,
      StepOperand xZero,
      StepOperand wZero,
      WindowGeometry window,
      int groups,
      List<BoundPostOp<StepOperand>> postOps) {
    if (x.count() == 0) {
      Dims shape =
          Dims.of(x.size(0), w.size(0))
              .append(window.positions(x.shape().from(2), w.shape().from(2)));
      return postOpLowering.apply(StepOperand.scalar(ElementType.I32, 0).expanded(shape), postOps);
    }
    StepOperand zeroPoint = zeroPoint(xZero);
    StepOperand source = unsigned(postOpLowering, x);
    Permutation channelsLast = Permutation.channelsLast(x.rank());
    Dims pixels = x.shape().permuted(channelsLast).dropLast(1);
    Core core =
        (activations, weights, rest) -> {
          StepOperand merged =
              emitter
                  .layouts()
                  .reshaped(activations, pixels.append(activations.count() / pixels.product()));
          return postOpLowering.run(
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
                && postOpLowering.isFast(
                    convolutions.integerHead(
                        source,
                        w.with(w.layout().with(ElementType.I8)),
                        zeroPoint,
                        window,
                        groups)));
    StepOperand grouped =
        emitter
            .layouts()
            .reshaped(source.transposed(channelsLast), pixels.append(groups, w.size(1)));
    return sumProducts(
        grouped,
        new Factor(w, single(wZero), 1, w.shape().from(2).product(), sumsWide),
        core,
        postOps);
  }

  private Core matmul(@Nullable StepOperand zeroPoint, int rank) {
    return (a, b, postOps) ->
        matmuls.multiply(a, b, zeroPoint, postOps, Permutation.identity(rank));
  }

  private StepOperand sumProducts(
      StepOperand activations, Factor factor, Core core, List<BoundPostOp<StepOperand>> postOps) {
    List<BoundPostOp<StepOperand>> early = castingEarly(postOpLowering, postOps);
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
    StepOperand total = null;
    for (long start = 0; start < depth; start += chunk) {
      long count = Math.min(chunk, depth - start);
      List<BoundPostOp<StepOperand>> addition =
          total == null ? List.of() : List.of(BoundPostOp.binary(Binary.ADD, total));
      total =
          split(
              activations.sliced(activations.rank() - 1, start, count),
              factor.values().sliced(factor.axis(), start, count),
              factor,
              core,
              addition);
    }
    return postOpLowering.apply(Objects.requireNonNull(total), postOps);
  }

  /** Tells whether the sums become floats at once, or after an integer bias. */
  public static boolean becomesFloats(List<BoundPostOp<StepOperand>> postOps) {
    return addsBiasAndCasts(postOps)
        || (!postOps.isEmpty() && postOps.get(0).casts(ElementType.F32));
  }

  private static boolean addsBiasAndCasts(List<BoundPostOp<StepOperand>> postOps) {
    return postOps.size() > 1
        && postOps.get(0).op() == Binary.ADD
        && postOps.get(1).casts(ElementType.F32);
  }

  /** Moves a cast to floats ahead of an integer bias, so that both fuse. */
  public static List<BoundPostOp<StepOperand>> castingEarly(
      PostOpLowering postOpLowering, List<BoundPostOp<StepOperand>> postOps) {
    if (addsBiasAndCasts(postOps)) {
      BoundPostOp<StepOperand> asFloats =
          BoundPostOp.binary(
              Binary.ADD, postOpLowering.cast(postOps.get(0).other(), ElementType.F32));
      return Lists.concat(List.of(TO_FLOATS, asFloats), postOps.subList(2, postOps.size()));
    }
    return postOps;
  }

  private StepOperand split(
      StepOperand activations,
      StepOperand weights,
      Factor factor,
      Core core,
      List<BoundPostOp<StepOperand>> postOps) {
    int parts = parts(factor);
    int axis = factor.axis();
    Layout layout =
        Layout.rowMajor(ElementType.I8, weights.shape().with(axis, weights.size(axis) * parts));
    if (parts == 1 && isCentred(factor)) {
      return core.run(activations, weights, postOps);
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
    StepOperand terms =
        emitter.derive(
            "split_weights",
            new SplitWeights(axis, parts),
            layout,
            List.of(weights, factor.zeroPoints()));
    Dims outer = activations.shape().dropLast(1);
    long depth = activations.shape().fromEnd(1);
    StepOperand repeated =
        emitter
            .layouts()
            .reshaped(activations, outer.append(1, depth))
            .expanded(outer.append(parts, depth));
    return core.run(
        emitter.layouts().reshaped(repeated, outer.append(parts * depth)), terms, postOps);
  }

  /** Returns the number of terms into which any weight, less its zero point, splits. */
  private int parts(Factor factor) {
    if (factor.sumsWide() && isCentred(factor)) {
      return 1;
    }
    LongSummaryStatistics values = bounds(emitter, factor.values());
    LongSummaryStatistics zeros = bounds(emitter, factor.zeroPoints());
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
    LongSummaryStatistics zeros = bounds(emitter, factor.zeroPoints());
    return factor.values().type() == ElementType.I8 && zeros.getMin() == 0 && zeros.getMax() == 0;
  }

  /** Returns the least and the greatest element of a constant, and else those of its type. */
  public static LongSummaryStatistics bounds(StepEmitter emitter, StepOperand bytes) {
    if (bytes.storage() instanceof Constant && bytes.count() > 0) {
      Layout pair = Layout.rowMajor(bytes.type(), Dims.of(2));
      StepOperand found =
          new StepOperand(new Constant.Derived(new Bounds(), pair, List.of(bytes)), pair);
      return LongStream.of(emitter.known(found).orElseThrow().toLongArray()).summaryStatistics();
    }
    long lowest = Numbers.lowest(bytes.type());
    return LongStream.of(lowest, lowest + 255).summaryStatistics();
  }

  /** Adds 128 to an {@code i8}. Doing so to an operand and its zero point changes no difference. */
  public static StepOperand unsigned(PostOpLowering postOpLowering, StepOperand operand) {
    if (operand.type() == ElementType.U8) {
      return operand;
    }
    StepOperand offset =
        StepOperand.scalar(ElementType.U8, 128).expanded(Dims.filled(operand.rank(), 1));
    return postOpLowering.apply(
        operand, List.of(PostOps.cast(ElementType.U8), BoundPostOp.binary(Binary.ADD, offset)));
  }

  /** Returns the zero point of unsigned activations as oneDNN takes it, unless it is zero. */
  private @Nullable StepOperand zeroPoint(StepOperand zero) {
    Optional<Float> known =
        emitter.scalar(zero).map(value -> zero.type() == ElementType.U8 ? value : value + 128);
    if (known.isPresent()) {
      return known.get() == 0
          ? null
          : StepOperand.scalar(ElementType.I32, known.get()).expanded(Dims.of(1));
    }
    return emitter
        .layouts()
        .reshaped(postOpLowering.cast(unsigned(postOpLowering, zero), ElementType.I32), Dims.of(1));
  }

  /** Drops the axes of a lone zero point, which may have more of them than its operand. */
  private StepOperand single(StepOperand zero) {
    return zero.count() == 1 ? emitter.layouts().reshaped(zero, Dims.of()) : zero;
  }
}
