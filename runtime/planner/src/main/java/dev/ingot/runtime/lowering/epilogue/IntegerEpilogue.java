package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What follows the sums of an integer matmul, in the form in which oneDNN runs it fastest: a scale
 * and a bias for each channel, and then as few post-ops as can be. Constant factors move toward the
 * front, so the usual layer, which scales, adds a residual, rectifies and quantises, is left with
 * the residual alone.
 */
public final class IntegerEpilogue {
  private final StepEmitter emitter;
  private final Dims channels;
  private @Nullable StepOperand scale;
  private @Nullable StepOperand bias;
  private final List<BoundPostOp<StepOperand>> postOps = new ArrayList<>();

  /** The post-op that adds a tensor of bytes, which count {@link #residualScale} times. */
  private @Nullable BoundPostOp<StepOperand> residual;

  private float residualScale = 1;

  /**
   * Arranges the post-ops that follow the conversion of the sums to floats.
   *
   * @param channels the shape of an operand with one element for each channel
   */
  IntegerEpilogue(
      StepEmitter emitter,
      PostOpLowering postOpLowering,
      Dims channels,
      List<BoundPostOp<StepOperand>> given) {
    this.emitter = emitter;
    this.channels = channels;
    ElementType running = ElementType.F32;
    for (BoundPostOp<StepOperand> postOp : given) {
      boolean widens = postOp.casts(ElementType.F32);
      if (widens && last().filter(PostOps::saturates).isPresent()) {
        float lowest = (float) Numbers.lowest(running);
        postOps.set(postOps.size() - 1, PostOps.clip(lowest, lowest + 255));
      } else if (running != ElementType.F32) {
        postOps.add(postOp);
      } else if (postOp.op() instanceof Binary function) {
        combine(function, postOp, postOpLowering);
      } else if (postOp.op() == Lowered.AFFINE) {
        affine(postOp.get(Lowered.SCALE), postOp.get(Lowered.SHIFT));
      } else {
        postOps.add(postOp);
      }
      running = PostOps.resultType(postOp, running);
    }
  }

  /**
   * Returns the same as plain post-ops, for a JIT kernel that converts its sums itself.
   *
   * @param axis that of the channels in {@code shape}, the result's
   * @param postOps which begin with the conversion
   */
  public static List<BoundPostOp<StepOperand>> onFloats(
      StepEmitter emitter,
      PostOpLowering postOpLowering,
      Dims shape,
      int axis,
      List<BoundPostOp<StepOperand>> postOps) {
    Dims channels = Dims.filled(shape.rank(), 1).with(axis, shape.get(axis));
    IntegerEpilogue epilogue =
        new IntegerEpilogue(emitter, postOpLowering, channels, postOps.subList(1, postOps.size()));
    BoundPostOp<StepOperand> residual = epilogue.residual;
    epilogue.unscaleResidual();
    List<BoundPostOp<StepOperand>> explicit = epilogue.explicit();
    // A kernel broadcasts only floats.
    explicit.replaceAll(
        postOp ->
            postOp.equals(residual) && postOp.other().size(axis) < shape.get(axis)
                ? postOpLowering.widened(postOp)
                : postOp);
    return explicit;
  }

  /** Returns the scale and the bias as post-ops, and then the {@link #postOps}. */
  List<BoundPostOp<StepOperand>> explicit() {
    List<BoundPostOp<StepOperand>> explicit = new ArrayList<>();
    scale().ifPresent(factor -> explicit.add(BoundPostOp.binary(Binary.MUL, factor)));
    bias().ifPresent(addend -> explicit.add(BoundPostOp.binary(Binary.ADD, addend)));
    explicit.addAll(postOps);
    return explicit;
  }

  public Optional<StepOperand> scale() {
    return Optional.ofNullable(scale);
  }

  Optional<StepOperand> bias() {
    return Optional.ofNullable(bias);
  }

  /** Returns the post-ops after the bias. The one that is the residual counts its scale times. */
  List<BoundPostOp<StepOperand>> postOps() {
    return List.copyOf(postOps);
  }

  Optional<BoundPostOp<StepOperand>> residual() {
    return Optional.ofNullable(residual);
  }

  float residualScale() {
    return residualScale;
  }

  /** Turns the residual's scale into post-ops, for when it cannot be summed in place. */
  void unscaleResidual() {
    BoundPostOp<StepOperand> bytes = residual;
    if (bytes == null) {
      return;
    }
    List<BoundPostOp<StepOperand>> tail = postOps.subList(postOps.indexOf(bytes), postOps.size());
    List<BoundPostOp<StepOperand>> later = List.copyOf(tail.subList(1, tail.size()));
    tail.clear();
    residual = null;
    affine(1 / residualScale, 0);
    postOps.add(bytes);
    postOps.add(PostOps.times(residualScale));
    postOps.addAll(later);
  }

  private void combine(
      Binary function, BoundPostOp<StepOperand> postOp, PostOpLowering postOpLowering) {
    StepOperand other = postOp.other();
    Optional<Float> number = postOp.reversed() ? Optional.empty() : emitter.scalar(other);
    boolean perChannel = postOps.isEmpty() && other.shape().equals(channels);
    if (number.isPresent() && function == Binary.SUB) {
      affine(1, -number.get());
    } else if (number.isPresent() && function == Binary.DIV && mayInvert(number.get())) {
      affine(1 / number.get(), 0);
    } else if (other.type() != ElementType.F32 && function == Binary.ADD) {
      residual = postOp;
      postOps.add(postOp);
    } else if (other.type() != ElementType.F32) {
      postOps.add(
          BoundPostOp.binary(
              function, postOpLowering.cast(other, ElementType.F32), postOp.reversed()));
    } else if (function == Binary.MUL
        && (perChannel || (postOps.isEmpty() && other.count() == 1))
        && scale == null
        && bias == null) {
      scale = other;
    } else if (function == Binary.ADD && perChannel && bias == null) {
      bias = other;
    } else {
      postOps.add(postOp);
    }
  }

  /**
   * Sums that only powers of two have scaled are exact, and so are the ties that a division finds.
   */
  private boolean mayInvert(float divisor) {
    Optional<Tensor> scales = scale == null ? Optional.of(Tensor.scalar(1)) : emitter.known(scale);
    boolean exact =
        scales
            .filter(
                known ->
                    IntStream.range(0, known.elementCount())
                        .allMatch(i -> isPowerOfTwo(known.getDouble(i))))
            .isPresent();
    return PostOps.isNormal(1 / divisor) && (!exact || isPowerOfTwo(divisor));
  }

  private static boolean isPowerOfTwo(double value) {
    return Math.abs(value) == Math.scalb(1.0, Math.getExponent(value));
  }

  /** Appends {@code factor * x + shift}, as early among the post-ops as it can go. */
  private void affine(float factor, float shift) {
    if (factor == 1 && shift == 0) {
      return;
    }
    BoundPostOp<StepOperand> last = last().orElse(null);
    if (last == null && foldIntoVectors(factor, shift)) {
      return;
    }
    if (last != null
        && last.op() == Lowered.AFFINE
        && PostOps.isNormal(last.get(Lowered.SCALE) * factor)
        && Float.isFinite(last.get(Lowered.SHIFT) * factor + shift)) {
      postOps.remove(postOps.size() - 1);
      affine(last.get(Lowered.SCALE) * factor, last.get(Lowered.SHIFT) * factor + shift);
    } else if (last != null && last.equals(residual) && PostOps.isNormal(residualScale * factor)) {
      residualScale *= factor;
      goBefore(last, factor, shift);
    } else if (last != null && shift == 0 && factor > 0 && isHomogeneous(last.op())) {
      goBefore(
          last.op() == Unary.CLIP
              ? PostOps.clip(
                  Unary.CLIP.parameter(last.call(), 0) * factor,
                  Unary.CLIP.parameter(last.call(), 1) * factor)
              : last,
          factor,
          0);
    } else {
      postOps.add(PostOps.affine(factor, shift == 0 ? -0f : shift));
    }
  }

  /** Puts an affine function in the place of the last post-op, and {@code moved} after it. */
  private void goBefore(BoundPostOp<StepOperand> moved, float factor, float shift) {
    postOps.remove(postOps.size() - 1);
    affine(factor, shift);
    postOps.add(moved);
  }

  /**
   * A bias that comes before any scale is left alone. That is how QLinearConv is defined, and it
   * keeps the rounding that other engines give it.
   */
  private boolean foldIntoVectors(float factor, float shift) {
    if (!PostOps.isNormal(factor) || (scale == null && bias != null)) {
      return false;
    }
    Optional<StepOperand> scales = mapped(scale, 1, factor, 0);
    Optional<StepOperand> biases = mapped(bias, 0, factor, shift);
    if (scales.isEmpty() || biases.isEmpty()) {
      return false;
    }
    scale = scales.get();
    bias = bias == null && shift == 0 ? null : biases.get();
    return true;
  }

  /** Returns {@code factor * vector + shift} for each channel, if that is known before the call. */
  private Optional<StepOperand> mapped(
      @Nullable StepOperand vector, float absent, float factor, float shift) {
    return (vector == null ? Optional.of(Tensor.scalar(absent)) : emitter.known(vector))
        .map(Tensor::toFloatArray)
        .map(
            old -> {
              float[] values = new float[(int) channels.product()];
              for (int i = 0; i < values.length; i++) {
                values[i] = old[i % old.length] * factor + shift;
              }
              return StepOperand.literal(Tensor.of(values, channels.toArray()));
            });
  }

  private Optional<BoundPostOp<StepOperand>> last() {
    return postOps.isEmpty() ? Optional.empty() : Optional.of(postOps.get(postOps.size() - 1));
  }

  /** Tells whether a positive factor may go before the function, if it scales its bounds too. */
  private static boolean isHomogeneous(Op f) {
    return f == Unary.RELU || f == Unary.LEAKY_RELU || f == Unary.CLIP;
  }
}
