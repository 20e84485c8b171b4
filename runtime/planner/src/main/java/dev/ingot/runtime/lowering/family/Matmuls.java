package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.numeric.DoubleGemm;
import dev.ingot.runtime.loops.reduce.AttentionSoftmax;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.Argument;
import dev.ingot.runtime.lowering.epilogue.Head;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOpSequence;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.lowering.epilogue.Target;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Lowers matmuls. Operands are read through their strides wherever oneDNN can. */
public final class Matmuls {
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;

  public Matmuls(StepEmitter emitter, PostOpLowering postOpLowering) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
  }

  /**
   * Lowers any matmul of floats.
   *
   * @param where lowers a selection of some shape, given its condition and its two values
   */
  public StepOperand lower(
      Operation operation,
      List<StepOperand> all,
      PostOpSequence sequence,
      Reductions reductions,
      BiFunction<Dims, List<StepOperand>, StepOperand> where) {
    if (operation.op() == Matmul.LINEAR) {
      return linear(all, operation.shape(), sequence.postOps());
    }
    if (operation.op() == Matmul.MATMUL) {
      return multiply(all.get(0), all.get(1), null, sequence.postOps(), sequence.order());
    }
    Scoring scoring = Scoring.of(operation.call());
    StepOperand q = all.get(0);
    int last = q.rank() - 1;
    StepOperand keys = emitter.layouts().transposed(all.get(1), Permutation.swapLast(q.rank()));
    StepOperand mask = all.size() > 3 ? all.get(3) : null;
    if (scoring.isPlain() && q.shape().dropLast(2).equals(keys.shape().dropLast(2))) {
      StepOperand scores = scores(scoring, q, keys, mask, where);
      StepOperand shares = reductions.softmax(scores, last);
      return multiply(shares, all.get(2), null, sequence.postOps(), sequence.order());
    }
    Dims scores = q.shape().with(last, keys.size(last));
    List<StepOperand> operands = new ArrayList<>(List.of(byGroup(q, keys, scores)));
    if (mask != null) {
      operands.add(emitter.layouts().expanded(mask, scores));
    }
    StepOperand weights =
        emitter.compute(
            "softmax",
            new AttentionSoftmax(scoring),
            Layout.rowMajor(ElementType.F32, scores),
            operands);
    return postOpLowering.apply(
        byGroup(weights, all.get(2), operation.shape()), sequence.postOps());
  }

  /** Lowers a {@code linear} or a {@code matmul} of {@code f64}, which oneDNN lacks. */
  public StepOperand inDoubles(Operation operation, List<StepOperand> all) {
    List<StepOperand> operands = new ArrayList<>(all);
    if (operation.op() == Matmul.LINEAR) {
      operands.set(1, emitter.layouts().transposed(all.get(1), Permutation.swapLast(2)));
    }
    operands.replaceAll(emitter.layouts()::rowMajor);
    Layout layout = Layout.rowMajor(ElementType.F64, operation.shape());
    return emitter.compute("matmul", new DoubleGemm(), layout, operands);
  }

  private StepOperand scores(
      Scoring scoring,
      StepOperand q,
      StepOperand keys,
      @Nullable StepOperand mask,
      BiFunction<Dims, List<StepOperand>, StepOperand> where) {
    PostOpSequence steps = new PostOpSequence(emitter, postOpLowering, q.rank(), true);
    steps.combine(Binary.MUL, StepOperand.scalar(ElementType.F32, scoring.scale()), false);
    if (mask != null && mask.type() != ElementType.BOOL) {
      steps.combine(Binary.ADD, mask, false);
    }
    StepOperand scores = multiply(q, keys, null, steps.postOps(), Permutation.identity(q.rank()));
    StepOperand fill = StepOperand.scalar(ElementType.F32, scoring.fill());
    return mask != null && mask.type() == ElementType.BOOL
        ? where.apply(scores.shape(), List.of(mask, scores, fill))
        : scores;
  }

  /** Multiplies the heads of {@code a} that share one of {@code b} as one matrix. */
  private StepOperand byGroup(StepOperand a, StepOperand b, Dims shape) {
    Dims heads = b.shape().dropLast(2);
    long rows = a.shape().dropLast(1).product() / heads.product();
    StepOperand stacked = emitter.layouts().reshaped(a, heads.append(rows, a.shape().fromEnd(1)));
    StepOperand product = multiply(stacked, b, null, List.of(), Permutation.identity(a.rank()));
    return emitter.layouts().reshaped(emitter.layouts().rowMajor(product), shape);
  }

  /** Lowers a linear layer, given its input, its weights and maybe its bias. */
  StepOperand linear(List<StepOperand> all, Dims shape, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand w = emitter.layouts().transposed(all.get(1), Permutation.of(1, 0));
    StepOperand bias = all.size() > 2 ? all.get(2) : null;
    return byMatrix(all.get(0), w, Role.BIAS, bias, shape, postOps);
  }

  /**
   * Multiplies floats, or {@code u8} less an optional zero point by {@code i8}.
   *
   * @param order the order of axes that the result should have in memory, if that comes free
   */
  StepOperand multiply(
      StepOperand a,
      StepOperand b,
      @Nullable StepOperand zeroPoint,
      List<BoundPostOp<StepOperand>> postOps,
      Permutation order) {
    Dims batch = a.shape().dropLast(2).broadcastWith(b.shape().dropLast(2)).orElseThrow();
    Dims shape = batch.append(a.shape().fromEnd(2), b.shape().fromEnd(1));
    if (b.shape().dropLast(2).product() == 1 || a.count() == 0 || b.count() == 0) {
      StepOperand matrix =
          b.count() == 0 || a.count() == 0
              ? b
              : emitter.layouts().reshaped(b, b.shape().from(b.rank() - 2));
      return byMatrix(a, matrix, Role.ZERO_POINT, zeroPoint, shape, postOps);
    }
    StepOperand left = emitter.layouts().expanded(a, a.shape().raisedTo(shape.rank()));
    StepOperand right = emitter.layouts().expanded(b, b.shape().raisedTo(shape.rank()));
    Layout plain = Layout.rowMajor(resultType(a), shape);
    Target target = Target.direct(plain, shape.rank() - 1);
    if (!left.shape().dropLast(2).equals(right.shape().dropLast(2))) {
      return postOpLowering.run(
          head(argument(left, false), argument(right, false), Role.ZERO_POINT, zeroPoint, target),
          postOps);
    }
    // oneDNN 3.11 accepts any strides for two batch axes, and misreads many. With one it is right.
    StepOperand lefts = emitter.layouts().reshaped(left, stacked(left.shape()));
    StepOperand rights = emitter.layouts().reshaped(right, stacked(right.shape()));
    Layout ordered = MemoryFormat.ordered(order).of(resultType(a), shape).normalized();
    boolean comesFree =
        order.get(shape.rank() - 1) == shape.rank() - 1
            && postOps.stream().noneMatch(PostOps::isBinary)
            && ordered.reshaped(stacked(shape)).isPresent();
    Head head =
        head(
            argument(lefts, true),
            argument(rights, true),
            Role.ZERO_POINT,
            zeroPoint,
            stack(comesFree ? ordered : plain));
    if (postOpLowering.grade(head) == Offer.Grade.REFERENCE) {
      head =
          head(
              argument(lefts, false),
              argument(rights, false),
              Role.ZERO_POINT,
              zeroPoint,
              stack(plain));
    }
    return postOpLowering.run(head, postOps);
  }

  /** Returns the shape of a batch of matrices with all its batch axes as one. */
  private static Dims stacked(Dims shape) {
    return Dims.of(shape.dropLast(2).product(), shape.fromEnd(2), shape.fromEnd(1));
  }

  private static Target stack(Layout result) {
    Layout described = result.reshaped(stacked(result.shape())).orElseThrow().normalized();
    return new Target(result, described, Target.direct(result, result.rank() - 1).channels(), 2);
  }

  /** Multiplies all rows of {@code a} by one matrix, which is packed if it is a constant. */
  private StepOperand byMatrix(
      StepOperand a,
      StepOperand matrix,
      Role role,
      @Nullable StepOperand vector,
      Dims shape,
      List<BoundPostOp<StepOperand>> postOps) {
    int last = shape.rank() - 1;
    Layout layout = Layout.rowMajor(resultType(a), shape);
    if (shape.product() == 0) {
      return emitter.allocate(layout);
    }
    if (a.count() == 0) {
      // oneDNN would leave the sum of no products unwritten.
      return postOpLowering.apply(
          StepOperand.scalar(layout.type(), 0).expanded(shape),
          Lists.concat(
              postOpLowering.adding(role == Role.BIAS ? vector : null, shape.rank(), last),
              postOps));
    }
    StepOperand rows =
        emitter.layouts().reshaped(a, Dims.of(a.count() / matrix.size(0), matrix.size(0)));
    StepOperand row =
        vector != null && role == Role.BIAS
            ? emitter.layouts().reshaped(vector, Dims.of(1, vector.count()))
            : vector;
    Target target = Target.rows(layout, last);
    boolean packs = matrix.isWholeConstant();
    Head head =
        head(
            argument(rows, true),
            packs ? Argument.packed(matrix) : argument(matrix, true),
            role,
            row,
            target);
    if (postOpLowering.grade(head) == Offer.Grade.REFERENCE) {
      head =
          head(
              argument(rows, false),
              packs ? Argument.packed(matrix) : argument(matrix, false),
              role,
              row,
              target);
    }
    return postOpLowering.run(head, postOps);
  }

  private Head head(Argument a, Argument b, Role role, @Nullable StepOperand extra, Target target) {
    Map<Role, Argument> arguments = new HashMap<>(Map.of(Role.SOURCE, a, Role.WEIGHTS, b));
    if (extra != null) {
      arguments.put(role, Argument.arranged(emitter, extra, MemoryFormat.rowMajor(extra.rank())));
    }
    return new Head(new PrimitiveOp.Gemm(), arguments, target);
  }

  /** Passes an operand as it lies if its rows or its columns are contiguous, and else a copy. */
  private Argument argument(StepOperand operand, boolean strided) {
    Layout layout = operand.layout();
    // With a single row or column, oneDNN cannot tell from strides which of the two it is given.
    boolean readable =
        !layout.isBlocked()
            && layout.isNested()
            && layout.shape().fromEnd(1) > 1
            && layout.shape().fromEnd(2) > 1
            && (layout.strides().fromEnd(1) == 1 || layout.strides().fromEnd(2) == 1);
    return strided && readable
        ? Argument.of(operand)
        : Argument.arranged(emitter, operand, MemoryFormat.rowMajor(operand.rank()));
  }

  private static ElementType resultType(StepOperand a) {
    return a.type() == ElementType.F32 ? ElementType.F32 : ElementType.I32;
  }
}
