package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The operations that fold, scan, sort or normalise {@code x} along some of its axes. */
public sealed interface AlongAxes extends Operation {
  Value x();

  @Override
  default List<Value> operands() {
    return List.of(x());
  }

  /** See {@link Recorder#reduce}. */
  record Reduce(Reduction reduction, Value x, List<Integer> axes) implements AlongAxes {
    @Override
    public ValueType resultType() {
      axes.forEach(axis -> Operands.requireAxis(x, axis));
      Operands.require(
          x.elementType() != ElementType.BOOL
              || reduction == Reduction.MAX
              || reduction == Reduction.MIN,
          "%s does not take %s",
          reduction,
          x);
      return x.type().with(Dims.generate(x.rank(), axis -> axes.contains(axis) ? 1 : x.size(axis)));
    }
  }

  /** See {@link Recorder#softmax} and {@link Recorder#logSoftmax}. */
  record Softmax(Value x, int axis, boolean logarithmic) implements AlongAxes {
    @Override
    public ValueType resultType() {
      Operands.requireType(x, ElementType.F32);
      Operands.requireAxis(x, axis);
      return x.type();
    }
  }

  /** A layer norm if it subtracts the mean, and else an RMS norm. */
  record Normalize(
      Value x, @Nullable Value scale, @Nullable Value shift, float epsilon, boolean subtractsMean)
      implements AlongAxes {
    @Override
    public List<Value> operands() {
      return Operands.present(x, scale, shift);
    }

    @Override
    public ValueType resultType() {
      Operands.requireFloats(operands());
      Operands.requireRankAtLeast(x, 1);
      Operands.requireVector(scale, x.shape().fromEnd(1));
      Operands.requireVector(shift, x.shape().fromEnd(1));
      return x.type();
    }
  }

  /** See {@link Recorder#dynamicLevels}. */
  record Levels(Value x) implements AlongAxes {
    @Override
    public ValueType resultType() {
      Operands.requireType(x, ElementType.F32);
      return x.type().with(Dims.of(2));
    }
  }

  /** See {@link Recorder#cumSum}. */
  record CumSum(Value x, int axis) implements AlongAxes {
    @Override
    public ValueType resultType() {
      Operands.requireAxis(x, axis);
      Operands.require(x.elementType() != ElementType.BOOL, "cannot sum %s", x);
      return x.type();
    }
  }

  /** See {@link Recorder#argSort}. */
  record ArgSort(Value x, int axis, long count, boolean descending) implements AlongAxes {
    @Override
    public ValueType resultType() {
      Operands.requireAxis(x, axis);
      Operands.require(
          count >= 0 && count <= x.size(axis),
          "cannot pick %s elements along axis %s of %s",
          count,
          axis,
          x);
      return new ValueType(ElementType.I64, x.shape().with(axis, count));
    }
  }
}
