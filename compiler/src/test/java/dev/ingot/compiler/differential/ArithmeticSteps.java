package dev.ingot.compiler.differential;

import static dev.ingot.compiler.differential.Draft.MAX_ELEMENTS;
import static dev.ingot.tensor.ElementType.F32;

import dev.ingot.compiler.differential.Draft.Value;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Pointwise ops, reductions and matmuls. Each returns its operand if it does not suit it. */
final class ArithmeticSteps {
  private static final long MAX_MULTIPLICATIONS = 30_000_000;

  private ArithmeticSteps() {}

  static Value pointwise(Draft d, Value x) {
    if (x.type() != F32) {
      return x;
    }
    if (d.oneIn(2)) {
      return d.oneIn(2)
          ? d.moved(x.shape(), d.oneOf("Relu", "Relu", "Neg", "Abs"), List.of(x))
          : d.rounded(x.shape(), d.oneOf("Sigmoid", "Tanh", "HardSwish", "Gelu"), List.of(x));
    }
    long[] shape = x.shape();
    int kept = d.oneOf(1, x.rank() - 1, d.between(0, x.rank()));
    if (!d.oneIn(3)) {
      Arrays.setAll(shape, axis -> axis == kept || d.oneIn(6) ? x.size(axis) : 1);
    }
    Value other = d.oneIn(2) ? d.input(F32, shape) : d.weights(1, shape);
    return d.rounded(
        x.shape(),
        d.oneOf("Add", "Add", "Sub", "Mul", "Max"),
        d.oneIn(3) ? List.of(other, x) : List.of(x, other));
  }

  static Value alongAxis(Draft d, Value x) {
    int axis = d.between(0, x.rank() - 1);
    if (x.type() != F32) {
      return x;
    }
    return switch (d.between(0, 3)) {
      case 0 -> d.rounded(x.shape(), d.oneOf("Softmax", "LogSoftmax"), List.of(x), "axis", axis);
      // A large epsilon keeps a row of nearly equal elements from magnifying their rounding.
      case 1 ->
          d.rounded(
              x.shape(),
              "LayerNormalization",
              List.of(x, d.weights(1, x.size(-1)), d.weights(1, x.size(-1))),
              "epsilon",
              0.1);
      case 2 -> d.moved(x.shapeWith(axis, 1), "ReduceMax", List.of(x, d.integers(axis)));
      default ->
          d.rounded(
              x.shapeWith(axis, 1),
              x.size(axis) > 64 ? "ReduceMean" : d.oneOf("ReduceMean", "ReduceSum"),
              List.of(x, d.integers(axis)));
    };
  }

  /** Multiplies by weights or by an input, on either side, whose batch axes may broadcast. */
  static Value matmul(Draft d, Value x) {
    long width = d.oneOf(1, 1, 2, 3, 16, 17, 64, 100, d.between(1000, 3000));
    boolean onRight = !d.oneIn(4);
    long depth = x.size(onRight ? -1 : -2);
    long[] shape = x.shapeWith(x.rank() - (onRight ? 1 : 2), width);
    long[] other = d.oneIn(2) ? new long[2] : new long[x.rank()];
    boolean broadcasts = d.oneIn(3);
    Arrays.setAll(other, axis -> broadcasts && d.oneIn(2) ? 1 : x.size(axis));
    other[other.length - 2] = onRight ? depth : width;
    other[other.length - 1] = onRight ? width : depth;
    if (Math.max(Draft.product(shape), Draft.product(other)) > MAX_ELEMENTS
        || Draft.product(shape) * depth > MAX_MULTIPLICATIONS) {
      return x;
    }
    if (x.type() != F32) {
      return onRight && x.type().bytes() == 1 ? integerMatmul(d, x, other, shape) : x;
    }
    boolean varies = d.oneIn(2);
    Value factor = varies ? strided(d, F32, other) : d.weights(depth, other);
    Value product = d.rounded(shape, "MatMul", onRight ? List.of(x, factor) : List.of(factor, x));
    return varies
        ? d.rounded(shape, "Mul", List.of(product, d.scalar(F32, 1 / Math.sqrt((double) depth))))
        : product;
  }

  /** Returns an input, or a view of one that is transposed or has gaps. */
  private static Value strided(Draft d, ElementType type, long[] shape) {
    int rank = shape.length;
    if (d.oneIn(2)) {
      return d.input(type, shape);
    }
    int first = d.between(0, rank - 1);
    long[] stored = shape.clone();
    if (d.oneIn(3)) {
      stored[first] += d.between(1, 3);
      return MoveSteps.slice(d, d.input(type, stored), first, 1, shape[first], 1);
    }
    List<Integer> order = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
    Collections.swap(order, first, d.between(rank - 2, rank - 1));
    Arrays.setAll(stored, axis -> shape[order.get(axis)]);
    return MoveSteps.transpose(d, d.input(type, stored), order);
  }

  private static Value integerMatmul(Draft d, Value x, long[] other, long[] shape) {
    Value factor = d.oneIn(2) ? QuantizedSteps.weights(d, x, other) : strided(d, x.type(), other);
    List<Value> operands =
        List.of(x, factor, QuantizedSteps.zeroPoint(d, x), QuantizedSteps.zeroPoint(d, factor));
    return QuantizedSteps.scaledSums(
        d, d.node(ElementType.I32, shape, true, "MatMulInteger", operands));
  }
}
