package dev.ingot.runtime.lowering.chain;

import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Formula;
import dev.ingot.runtime.program.PostOp;
import dev.ingot.runtime.program.Unary;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.shape.Permutation;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Rewrites a kernel's post-ops into links, followed by one transposition. */
public final class Chain {
  private final Emitter emitter;
  private final Chains chains;
  private final int rank;

  /**
   * Whether the running value is a sum of products, whose last bits already depend on the order of
   * summing. Only then may a rewrite change the rounding.
   */
  private final boolean inexact;

  private final List<Link> links = new ArrayList<>();
  private Permutation order;

  public Chain(Emitter emitter, Chains chains, int rank, boolean inexact) {
    this.emitter = emitter;
    this.chains = chains;
    this.rank = rank;
    this.inexact = inexact;
    this.order = Permutation.identity(rank);
  }

  public List<Link> links() {
    return List.copyOf(links);
  }

  /** Returns the transposition that follows the links. */
  public Permutation order() {
    return order;
  }

  public void add(PostOp postOp, Function<Value, Operand> operands) {
    if (postOp instanceof PostOp.Apply apply) {
      apply(apply);
    } else if (postOp instanceof PostOp.Evaluate evaluate) {
      links.add(new Link.Evaluate(evaluate.name(), evaluate.formula()));
    } else if (postOp instanceof PostOp.Combine combine) {
      combine(combine.function(), operands.apply(combine.other()), combine.reversed());
    } else if (postOp instanceof PostOp.Transpose transpose) {
      order = order.then(transpose.order());
    } else if (postOp instanceof PostOp.Cast cast) {
      links.add(new Link.Cast(cast.type()));
    } else if (postOp instanceof PostOp.Quantize quantize) {
      Operand zeroPoint = operands.apply(quantize.zeroPoint());
      // A product with the inverse would round some ties the other way.
      links.add(new Link.Combine(Binary.DIV, aligned(operands.apply(quantize.scale())), false));
      links.add(new Link.Apply(Unary.ROUND, 0, 0));
      combine(Binary.ADD, chains.cast(zeroPoint, ElementType.F32), false);
      links.add(new Link.Saturate(zeroPoint.type()));
    }
  }

  /**
   * Adds the links that compute a formula of {@code x}, and returns the value that they start from.
   * Side branches are computed now, so {@code x} must not be overwritten.
   */
  Operand expand(Formula formula, Operand x) {
    if (formula instanceof Formula.Apply apply) {
      Operand start = expand(apply.operand(), x);
      apply(apply.function());
      return start;
    }
    if (formula instanceof Formula.Combine both) {
      boolean reversed =
          both.left() instanceof Formula.Constant
              || (both.left() instanceof Formula.Argument
                  && !(both.right() instanceof Formula.Constant));
      Operand start = expand(reversed ? both.right() : both.left(), x);
      combine(both.function(), branch(reversed ? both.left() : both.right(), x), reversed);
      return start;
    }
    return emitter.expanded(branch(formula, x), x.shape());
  }

  private Operand branch(Formula formula, Operand x) {
    if (formula instanceof Formula.Constant constant) {
      return Operand.scalar(ElementType.F32, constant.value());
    }
    if (formula instanceof Formula.Argument) {
      return x;
    }
    Chain side = new Chain(emitter, chains, rank, false);
    Operand start = side.expand(formula, x);
    return chains.apply(start, side.links());
  }

  private void apply(PostOp.Apply apply) {
    boolean clips = apply.function() == Unary.CLIP;
    links.add(
        new Link.Apply(
            apply.function(),
            clips ? Math.min(apply.alpha(), apply.beta()) : apply.alpha(),
            apply.beta()));
  }

  public void dequantize(Operand scale, Operand zeroPoint) {
    if (zeroPoint.type() != ElementType.I32) {
      links.add(new Link.Cast(ElementType.F32));
      combine(Binary.SUB, chains.cast(zeroPoint, ElementType.F32), false);
    } else {
      // Neither a float nor an i32 holds every difference of two i32.
      if (!emitter.scalar(zeroPoint).equals(Optional.of(0f))) {
        links.add(new Link.Cast(ElementType.I64));
        combine(Binary.SUB, chains.cast(zeroPoint, ElementType.I64), false);
      }
      links.add(new Link.Cast(ElementType.F32));
    }
    combine(Binary.MUL, scale, false);
  }

  public void combine(Binary function, Operand operand, boolean reversed) {
    Operand other = aligned(operand);
    boolean floats = other.type() == ElementType.F32;
    if (floats && reversed && function == Binary.SUB) {
      affine(Link.Affine.times(-1));
      combine(Binary.ADD, operand, false);
      return;
    }
    boolean swapped = reversed && function != Binary.ADD && function != Binary.MUL;
    Optional<Link.Affine> affine =
        floats && !swapped
            ? emitter.scalar(other).flatMap(constant -> asAffine(function, constant))
            : Optional.empty();
    affine.ifPresentOrElse(
        this::affine, () -> links.add(new Link.Combine(function, other, swapped)));
  }

  private static Optional<Link.Affine> asAffine(Binary function, float constant) {
    float inverse = 1 / constant;
    // Only for a power of two does a product with the inverse round as the division does.
    boolean inverts =
        Link.Affine.isNormal(inverse)
            && Math.abs(constant) == Math.scalb(1f, Math.getExponent(constant));
    return switch (function) {
      case ADD -> Optional.of(new Link.Affine(1, constant));
      case SUB -> Optional.of(new Link.Affine(1, -constant));
      case MUL -> Optional.of(Link.Affine.times(constant));
      case DIV -> inverts ? Optional.of(Link.Affine.times(inverse)) : Optional.empty();
      default -> Optional.empty();
    };
  }

  private void affine(Link.Affine next) {
    Link.Affine link = next;
    if (inexact && !links.isEmpty() && links.get(links.size() - 1) instanceof Link.Affine last) {
      Link.Affine both =
          new Link.Affine(last.scale() * next.scale(), last.shift() * next.scale() + next.shift());
      if (Link.Affine.isNormal(both.scale()) && Float.isFinite(both.shift())) {
        links.remove(links.size() - 1);
        link = both;
      }
    }
    if (link.scale() != 1 || link.shift() != 0) {
      links.add(link);
    }
  }

  /** Gives an operand the rank and the axes that the running value had before any transposition. */
  private Operand aligned(Operand operand) {
    Operand raised = emitter.expanded(operand, operand.shape().raisedTo(rank));
    Operand turned = emitter.transposed(raised, order.inverse());
    return turned.with(turned.layout().compacted());
  }
}
