package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Quantization;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.quantized.DynamicQuantization;
import dev.ingot.runtime.loops.reduce.Accumulate;
import dev.ingot.runtime.loops.reduce.RunningSum;
import dev.ingot.runtime.loops.reduce.SoftmaxLoop;
import dev.ingot.runtime.loops.reduce.SortedPositions;
import dev.ingot.runtime.loops.reduce.SumInDoubles;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.Argument;
import dev.ingot.runtime.lowering.epilogue.Head;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.lowering.epilogue.Target;
import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Lowers the operations along axes: reductions, softmax, normalisations, scans and sorts. */
public final class Reductions {
  /** The most terms that oneDNN and {@link Accumulate} may add one after another in floats. */
  private static final long MAX_FLOAT_TERMS = 1 << 14;

  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;

  public Reductions(StepEmitter emitter, PostOpLowering postOpLowering) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
  }

  public StepOperand lower(
      Operation operation, List<StepOperand> operands, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand x = operands.get(0);
    Op op = operation.op();

    if (op instanceof Reduce reduction) {
      return reduce(reduction, x, operation.shape(), postOps);
    }
    if (op instanceof Quantization) {
      return postOpLowering.apply(scaleAndZeroPoint(emitter, x), postOps);
    }
    if (op == Normalization.SOFTMAX || op == Normalization.LOG_SOFTMAX) {
      StepOperand source = emitter.layouts().strided(x);
      return postOpLowering.apply(
          emitter.compute(
              op.mnemonic(),
              new SoftmaxLoop(operation.get(Attributes.AXIS), op == Normalization.LOG_SOFTMAX),
              source.layout().format().of(x.type(), x.shape()),
              List.of(source)),
          postOps);
    }
    if (op instanceof Normalization) {
      Map<Role, Argument> vectors = new HashMap<>();
      if (operands.size() > 1) {
        vectors.put(
            Role.SCALE, Argument.arranged(emitter, operands.get(1), MemoryFormat.rowMajor(1)));
      }
      if (operands.size() > 2) {
        vectors.put(
            Role.SHIFT, Argument.arranged(emitter, operands.get(2), MemoryFormat.rowMajor(1)));
      }
      return byRows(
          new PrimitiveOp.Normalize(
              operation.get(Normalization.EPSILON), op == Normalization.LAYER_NORM),
          x,
          x.rank() - 1,
          vectors,
          postOps);
    }
    int axis = operation.get(Attributes.AXIS);
    Layout layout =
        Layout.rowMajor(op == Sequence.ARG_SORT ? ElementType.I64 : x.type(), operation.shape());
    StepOperand result =
        op == Sequence.ARG_SORT
            ? emitter.compute(
                "arg_sort",
                new SortedPositions(axis, operation.get(Sequence.DESCENDING)),
                layout,
                List.of(x))
            : emitter.compute("cum_sum", new RunningSum(axis), layout, List.of(x));
    return postOpLowering.apply(result, postOps);
  }

  public static StepOperand scaleAndZeroPoint(StepEmitter emitter, StepOperand x) {
    Layout pair = Layout.rowMajor(ElementType.F32, Dims.of(2));
    return emitter.compute("levels", new DynamicQuantization(), pair, List.of(x));
  }

  /**
   * Runs oneDNN's softmax, which suits attention alone. It has no subnormal results, and a NaN need
   * not spread over its row, which the matmul with the values makes up for.
   */
  StepOperand softmax(StepOperand x, int axis) {
    return x.count() == 0
        ? x
        : byRows(new PrimitiveOp.Softmax(Algorithm.SOFTMAX), x, axis, Map.of(), List.of());
  }

  /** Runs a primitive over the rows of {@code x} along {@code axis}, once that is innermost. */
  private StepOperand byRows(
      PrimitiveOp computation,
      StepOperand x,
      int axis,
      Map<Role, Argument> vectors,
      List<BoundPostOp<StepOperand>> postOps) {
    StepOperand strided = emitter.layouts().strided(x);
    Permutation order = strided.layout().format().order();
    MemoryFormat format =
        MemoryFormat.ordered(
            order.then(Permutation.moving(x.rank(), order.inverse().get(axis), x.rank() - 1)));
    Target target = Target.rows(format.of(x.type(), x.shape()), axis);
    Map<Role, Argument> arguments = new HashMap<>(vectors);
    arguments.put(
        Role.SOURCE, Argument.as(emitter.layouts().arranged(strided, format), target.described()));
    return postOpLowering.run(new Head(computation, arguments, target), postOps);
  }

  private StepOperand reduce(
      Reduce reduction, StepOperand x, Dims shape, List<BoundPostOp<StepOperand>> postOps) {
    if (x.shape().equals(shape)) {
      return postOpLowering.apply(x, postOps);
    }
    boolean floats = x.type() == ElementType.F32;
    if (!floats && reduction != Reduce.REDUCE_MEAN) {
      // This takes any size, such as that of a decoder's mask, which counting would pin.
      return postOpLowering.apply(accumulate(reduction, x, shape), postOps);
    }
    long count = x.count() / shape.product();
    if (floats
        && count > 0
        && (reduction == Reduce.REDUCE_MEAN || reduction == Reduce.REDUCE_SUM)) {
      if (count > MAX_FLOAT_TERMS) {
        return postOpLowering.apply(
            sumInDoubles(x, shape, reduction == Reduce.REDUCE_MEAN ? count : 1), postOps);
      }
      Optional<Head> head =
          summingHead(reduction, emitter.layouts().dense(x), shape).filter(postOpLowering::isFast);
      if (head.isPresent()) {
        return postOpLowering.run(head.get(), postOps);
      }
    }
    if (reduction != Reduce.REDUCE_MEAN) {
      return postOpLowering.apply(accumulate(reduction, x, shape), postOps);
    }
    // Integers are summed in 64 bits, since their mean fits their type even if their sum does not.
    StepOperand wide =
        x.type().bytes() < Long.BYTES && !floats
            ? postOpLowering.apply(x, List.of(PostOps.cast(ElementType.I64)))
            : x;
    List<BoundPostOp<StepOperand>> division =
        List.of(
            PostOps.dividing(
                wide.type(), x.type().isFloat() ? count : Math.max(1, count), x.rank()),
            PostOps.cast(x.type()));
    return postOpLowering.apply(
        accumulate(Reduce.REDUCE_SUM, wide, shape), Lists.concat(division, postOps));
  }

  /** Returns oneDNN's way to sum or average axes of a dense {@code x} that lie side by side. */
  private Optional<Head> summingHead(Reduce reduction, StepOperand x, Dims shape) {
    MemoryFormat format = x.layout().format();
    Layout layout = format.of(x.type(), shape);
    if (format.isBlocked()) {
      boolean global =
          reduction == Reduce.REDUCE_MEAN
              && shape.equals(x.shape().range(0, 2).append(Dims.filled(x.rank() - 2, 1)));
      return global
          ? Optional.of(
              new Head(
                  averaging(x.shape().from(2)),
                  Map.of(Role.SOURCE, Argument.of(x)),
                  Target.direct(layout, 1)))
          : Optional.empty();
    }
    Dims from = x.shape().permuted(format.order());
    Dims to = shape.permuted(format.order());
    int[] reduced =
        IntStream.range(0, x.rank()).filter(axis -> from.get(axis) != to.get(axis)).toArray();
    int end = reduced[reduced.length - 1] + 1;
    if (to.range(reduced[0], end).product() > 1) {
      return Optional.empty();
    }
    long outer = from.range(0, reduced[0]).product();
    long count = from.range(reduced[0], end).product();
    long inner = from.from(end).product();
    if (inner == 1) {
      PrimitiveOp computation =
          new PrimitiveOp.Reduction(
              reduction == Reduce.REDUCE_MEAN ? Algorithm.MEAN : Algorithm.SUM);
      Argument source = Argument.as(x, Layout.rowMajor(x.type(), Dims.of(1, outer, count)));
      return Optional.of(
          new Head(
              computation,
              Map.of(Role.SOURCE, source),
              Target.opaque(layout, Layout.rowMajor(x.type(), Dims.of(1, outer, 1)))));
    }
    // oneDNN reduces outer axes quickly only as a pooling, whose code loops over the height.
    MemoryFormat channelsLast = MemoryFormat.channelsLast(4);
    Argument source = Argument.as(x, channelsLast.of(x.type(), Dims.of(outer, inner, count, 1)));
    Target target = Target.opaque(layout, channelsLast.of(x.type(), Dims.of(outer, inner, 1, 1)));
    return reduction == Reduce.REDUCE_MEAN
        ? Optional.of(new Head(averaging(Dims.of(count, 1)), Map.of(Role.SOURCE, source), target))
        : Optional.empty();
  }

  private static PrimitiveOp averaging(Dims kernel) {
    return new PrimitiveOp.Pooling(
        Algorithm.AVERAGE_WITH_PADDING, WindowGeometry.of(kernel.rank()), kernel);
  }

  private StepOperand sumInDoubles(StepOperand x, Dims shape, long divisor) {
    StepOperand source = emitter.layouts().strided(x);
    Layout layout = source.layout().format().of(x.type(), shape);
    return emitter.compute("reduce", new SumInDoubles(divisor), layout, List.of(source));
  }

  private StepOperand accumulate(Reduce reduction, StepOperand x, Dims shape) {
    Binary function = reduction.fold();
    StepOperand source = emitter.layouts().strided(x);
    StepOperand result = emitter.allocate(source.layout().format().of(x.type(), shape));
    emitter.fill(StepOperand.literal(identity(function, x.type())), result);
    emitter.loop("reduce", new Accumulate(function), result, List.of(source));
    return result;
  }

  private static Tensor identity(Binary function, ElementType type) {
    Tensor identity = Tensor.zeros(type);
    if (function == Binary.ADD || function == Binary.MUL) {
      identity.setLong(0, function == Binary.ADD ? 0 : 1);
    } else if (type.isFloat()) {
      identity.setDouble(
          0, function == Binary.MAX ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY);
    } else {
      identity.setLong(0, function == Binary.MAX ? Numbers.lowest(type) : Numbers.highest(type));
    }
    return identity;
  }
}
