package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Formula;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Rewrites a kernel's post-ops into lowered pointwise ones, followed by one transposition. */
public final class PostOpSequence {
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final int rank;

  /**
   * Whether the running value is a sum of products, whose last bits already depend on the order of
   * summing. Only then may a rewrite change the rounding.
   */
  private final boolean inexact;

  private final List<BoundPostOp<StepOperand>> postOps = new ArrayList<>();
  private Permutation order;

  public PostOpSequence(
      StepEmitter emitter, PostOpLowering postOpLowering, int rank, boolean inexact) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
    this.rank = rank;
    this.inexact = inexact;
    this.order = Permutation.identity(rank);
  }

  public List<BoundPostOp<StepOperand>> postOps() {
    return List.copyOf(postOps);
  }

  /** Returns the transposition that follows the post-ops. */
  public Permutation order() {
    return order;
  }

  public void add(BoundPostOp<StepOperand> postOp) {
    Op op = postOp.op();
    if (op instanceof Binary function) {
      combine(function, postOp.other(), postOp.reversed());
    } else if (op == Unary.CLIP) {
      // If the bounds cross, the upper one wins.
      float max = Unary.CLIP.parameter(postOp.call(), 1);
      postOps.add(PostOps.clip(Math.min(Unary.CLIP.parameter(postOp.call(), 0), max), max));
    } else if (op instanceof UnaryFunction || op == Conversion.CAST) {
      postOps.add(postOp);
    } else if (op == Conversion.QUANTIZE) {
      quantize(postOp.operands().get(0), postOp.operands().get(1));
    } else {
      order = order.then(postOp.transposition().orElseThrow());
    }
  }

  /**
   * Adds the post-ops that compute a formula of {@code x}, and returns the value that they start
   * from. Side branches are computed now, so {@code x} must not be overwritten.
   */
  StepOperand expand(Formula formula, StepOperand x) {
    if (formula.outermost().isEmpty()) {
      return emitter.layouts().expanded(branch(formula, x), x.shape());
    }
    OpCall call = formula.outermost().get();
    Formula left = formula.arguments().get(0);
    if (!(call.op() instanceof Binary function)) {
      StepOperand start = expand(left, x);
      add(PostOps.unary(call));
      return start;
    }
    Formula right = formula.arguments().get(1);
    boolean reversed =
        left.literal().isPresent() || (left.outermost().isEmpty() && right.literal().isEmpty());
    StepOperand start = expand(reversed ? right : left, x);
    combine(function, branch(reversed ? left : right, x), reversed);
    return start;
  }

  private StepOperand branch(Formula formula, StepOperand x) {
    if (formula.outermost().isEmpty()) {
      return formula.literal().map(number -> StepOperand.scalar(ElementType.F32, number)).orElse(x);
    }
    PostOpSequence side = new PostOpSequence(emitter, postOpLowering, rank, false);
    StepOperand start = side.expand(formula, x);
    return postOpLowering.apply(start, side.postOps());
  }

  private void quantize(StepOperand scale, StepOperand zeroPoint) {
    // A product with the inverse would round some ties the other way.
    postOps.add(BoundPostOp.binary(Binary.DIV, aligned(scale)));
    postOps.add(PostOps.unary(OpCall.of(Unary.ROUND)));
    combine(Binary.ADD, postOpLowering.cast(zeroPoint, ElementType.F32), false);
    postOps.add(PostOps.saturate(zeroPoint.type()));
  }

  public void dequantize(StepOperand scale, StepOperand zeroPoint) {
    if (zeroPoint.type() != ElementType.I32) {
      postOps.add(PostOps.cast(ElementType.F32));
      combine(Binary.SUB, postOpLowering.cast(zeroPoint, ElementType.F32), false);
    } else {
      // Neither a float nor an i32 holds every difference of two i32.
      if (!emitter.scalar(zeroPoint).equals(Optional.of(0f))) {
        postOps.add(PostOps.cast(ElementType.I64));
        combine(Binary.SUB, postOpLowering.cast(zeroPoint, ElementType.I64), false);
      }
      postOps.add(PostOps.cast(ElementType.F32));
    }
    combine(Binary.MUL, scale, false);
  }

  public void combine(Binary function, StepOperand operand, boolean reversed) {
    StepOperand other = aligned(operand);
    boolean floats = other.type() == ElementType.F32;
    if (floats && reversed && function == Binary.SUB) {
      affine(PostOps.times(-1));
      combine(Binary.ADD, operand, false);
      return;
    }
    boolean swapped = reversed && function != Binary.ADD && function != Binary.MUL;
    Optional<BoundPostOp<StepOperand>> affine =
        floats && !swapped
            ? emitter.scalar(other).flatMap(constant -> asAffine(function, constant))
            : Optional.empty();
    affine.ifPresentOrElse(
        this::affine, () -> postOps.add(BoundPostOp.binary(function, other, swapped)));
  }

  private static Optional<BoundPostOp<StepOperand>> asAffine(Binary function, float constant) {
    float inverse = 1 / constant;
    // Only for a power of two does a product with the inverse round as the division does.
    boolean inverts =
        PostOps.isNormal(inverse)
            && Math.abs(constant) == Math.scalb(1f, Math.getExponent(constant));
    return switch (function) {
      case ADD -> Optional.of(PostOps.affine(1, constant));
      case SUB -> Optional.of(PostOps.affine(1, -constant));
      case MUL -> Optional.of(PostOps.times(constant));
      case DIV -> inverts ? Optional.of(PostOps.times(inverse)) : Optional.empty();
      default -> Optional.empty();
    };
  }

  private void affine(BoundPostOp<StepOperand> next) {
    float scale = next.get(Lowered.SCALE);
    float shift = next.get(Lowered.SHIFT);
    if (inexact && !postOps.isEmpty() && postOps.get(postOps.size() - 1).op() == Lowered.AFFINE) {
      BoundPostOp<StepOperand> last = postOps.get(postOps.size() - 1);
      float mergedScale = last.get(Lowered.SCALE) * scale;
      float mergedShift = last.get(Lowered.SHIFT) * scale + shift;
      if (PostOps.isNormal(mergedScale) && Float.isFinite(mergedShift)) {
        postOps.remove(postOps.size() - 1);
        scale = mergedScale;
        shift = mergedShift;
      }
    }
    if (scale != 1 || shift != 0) {
      postOps.add(PostOps.affine(scale, shift));
    }
  }

  /** Gives an operand the rank and the axes that the running value had before any transposition. */
  private StepOperand aligned(StepOperand operand) {
    StepOperand raised = emitter.layouts().expanded(operand, operand.shape().raisedTo(rank));
    StepOperand turned = emitter.layouts().transposed(raised, order.inverse());
    return turned.with(turned.layout().compacted());
  }
}
