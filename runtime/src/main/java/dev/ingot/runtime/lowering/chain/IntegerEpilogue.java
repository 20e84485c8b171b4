package dev.ingot.runtime.lowering.chain;

import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Unary;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What follows the sums of an integer product, in the form in which oneDNN runs it fastest: a scale
 * and a bias for each channel, and then as few links as can be. Constant factors move toward the
 * front, so the usual layer, which scales, adds a residual, rectifies and quantises, is left with
 * the residual alone.
 */
public final class IntegerEpilogue {
  private final Emitter emitter;
  private final Dims channels;
  private @Nullable Operand scale;
  private @Nullable Operand bias;
  private final List<Link> links = new ArrayList<>();

  /** The link that adds a tensor of bytes, which count {@link #residualScale} times. */
  private Link.@Nullable Combine residual;

  private float residualScale = 1;

  /**
   * Arranges the links that follow the conversion of the sums to floats.
   *
   * @param channels the shape of an operand with one element for each channel
   */
  IntegerEpilogue(Emitter emitter, Chains chains, Dims channels, List<Link> given) {
    this.emitter = emitter;
    this.channels = channels;
    ElementType running = ElementType.F32;
    for (Link link : given) {
      boolean widens = link.equals(new Link.Cast(ElementType.F32));
      if (widens && last().orElse(null) instanceof Link.Saturate bytes) {
        float lowest = bytes.type() == ElementType.U8 ? 0 : Byte.MIN_VALUE;
        links.set(links.size() - 1, new Link.Apply(Unary.CLIP, lowest, lowest + 255));
      } else if (running != ElementType.F32) {
        links.add(link);
      } else if (link instanceof Link.Combine combine) {
        combine(combine, chains);
      } else if (link instanceof Link.Affine affine) {
        affine(affine.scale(), affine.shift());
      } else {
        links.add(link);
      }
      running = link.resultType(running);
    }
  }

  public Optional<Operand> scale() {
    return Optional.ofNullable(scale);
  }

  Optional<Operand> bias() {
    return Optional.ofNullable(bias);
  }

  /** Returns the links after the bias. The one that is the residual counts its scale times. */
  List<Link> links() {
    return List.copyOf(links);
  }

  Optional<Link.Combine> residual() {
    return Optional.ofNullable(residual);
  }

  float residualScale() {
    return residualScale;
  }

  /** Spells out the residual's scale, for when it cannot be summed in place. */
  void unscaleResidual() {
    Link.Combine bytes = residual;
    if (bytes == null) {
      return;
    }
    List<Link> tail = links.subList(links.indexOf(bytes), links.size());
    List<Link> later = List.copyOf(tail.subList(1, tail.size()));
    tail.clear();
    residual = null;
    affine(1 / residualScale, 0);
    links.add(bytes);
    links.add(Link.Affine.times(residualScale));
    links.addAll(later);
  }

  private void combine(Link.Combine link, Chains chains) {
    Binary function = link.function();
    Operand other = link.other();
    Optional<Float> number = link.reversed() ? Optional.empty() : emitter.scalar(other);
    boolean perChannel = links.isEmpty() && other.shape().equals(channels);
    if (number.isPresent() && function == Binary.SUB) {
      affine(1, -number.get());
    } else if (number.isPresent() && function == Binary.DIV && mayInvert(number.get())) {
      affine(1 / number.get(), 0);
    } else if (other.type() != ElementType.F32 && function == Binary.ADD) {
      residual = link;
      links.add(link);
    } else if (other.type() != ElementType.F32) {
      links.add(new Link.Combine(function, chains.cast(other, ElementType.F32), link.reversed()));
    } else if (function == Binary.MUL
        && (perChannel || (links.isEmpty() && other.count() == 1))
        && scale == null
        && bias == null) {
      scale = other;
    } else if (function == Binary.ADD && perChannel && bias == null) {
      bias = other;
    } else {
      links.add(link);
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
    return Link.Affine.isNormal(1 / divisor) && (!exact || isPowerOfTwo(divisor));
  }

  private static boolean isPowerOfTwo(double value) {
    return Math.abs(value) == Math.scalb(1.0, Math.getExponent(value));
  }

  /** Appends {@code factor * x + shift}, as early in the chain as it can go. */
  private void affine(float factor, float shift) {
    if (factor == 1 && shift == 0) {
      return;
    }
    Link last = last().orElse(null);
    if (last == null && foldIntoVectors(factor, shift)) {
      return;
    }
    if (last instanceof Link.Affine earlier
        && Link.Affine.isNormal(earlier.scale() * factor)
        && Float.isFinite(earlier.shift() * factor + shift)) {
      links.remove(links.size() - 1);
      affine(earlier.scale() * factor, earlier.shift() * factor + shift);
    } else if (last != null
        && last.equals(residual)
        && Link.Affine.isNormal(residualScale * factor)) {
      residualScale *= factor;
      goBefore(last, factor, shift);
    } else if (last instanceof Link.Apply f && shift == 0 && factor > 0 && isHomogeneous(f)) {
      boolean clips = f.function() == Unary.CLIP;
      goBefore(
          clips ? new Link.Apply(Unary.CLIP, f.alpha() * factor, f.beta() * factor) : f, factor, 0);
    } else {
      links.add(new Link.Affine(factor, shift == 0 ? -0f : shift));
    }
  }

  /** Puts an affine function in the place of the last link, and {@code moved} after it. */
  private void goBefore(Link moved, float factor, float shift) {
    links.remove(links.size() - 1);
    affine(factor, shift);
    links.add(moved);
  }

  /**
   * A bias that comes before any scale is left alone. That is how QLinearConv is defined, and it
   * keeps the rounding that other engines give it.
   */
  private boolean foldIntoVectors(float factor, float shift) {
    if (!Link.Affine.isNormal(factor) || (scale == null && bias != null)) {
      return false;
    }
    Optional<Operand> scales = mapped(scale, 1, factor, 0);
    Optional<Operand> biases = mapped(bias, 0, factor, shift);
    if (scales.isEmpty() || biases.isEmpty()) {
      return false;
    }
    scale = scales.get();
    bias = bias == null && shift == 0 ? null : biases.get();
    return true;
  }

  /** Returns {@code factor * vector + shift} for each channel, if that is known before the call. */
  private Optional<Operand> mapped(
      @Nullable Operand vector, float absent, float factor, float shift) {
    return (vector == null ? Optional.of(Tensor.scalar(absent)) : emitter.known(vector))
        .map(Tensor::toFloatArray)
        .map(
            old -> {
              float[] values = new float[(int) channels.product()];
              for (int i = 0; i < values.length; i++) {
                values[i] = old[i % old.length] * factor + shift;
              }
              return Operand.literal(Tensor.of(values, channels.toArray()));
            });
  }

  private Optional<Link> last() {
    return links.isEmpty() ? Optional.empty() : Optional.of(links.get(links.size() - 1));
  }

  /** Tells whether a positive factor may go before the function, if it scales its bounds too. */
  private static boolean isHomogeneous(Link.Apply f) {
    return f.function() == Unary.RELU
        || f.function() == Unary.LEAKY_RELU
        || f.function() == Unary.CLIP;
  }
}
