package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Permutation;
import dev.ingot.tensor.ElementType;
import java.util.Arrays;
import java.util.List;

/** A pointwise function or a transposition that is applied to the running value of a kernel. */
public sealed interface PostOp {
  /**
   * Infers what becomes of a running value of type {@code running}.
   *
   * @throws IngotException if this post-op does not take it
   */
  ValueType resultType(ValueType running);

  default List<Value> operands() {
    return List.of();
  }

  /** A function of the running value. Parameters that it does not have are zero. */
  record Apply(Unary function, float alpha, float beta) implements PostOp {
    static Apply of(Unary function, float... parameters) {
      Operands.require(
          parameters.length == function.parameterCount(),
          "%s takes %s parameters, but got %s",
          function,
          function.parameterCount(),
          parameters.length);
      float[] padded = Arrays.copyOf(parameters, 2);
      return new Apply(function, padded[0], padded[1]);
    }

    @Override
    public ValueType resultType(ValueType running) {
      Operands.require(
          function.accepts(running.element()), "%s does not take %s", function, running);
      return running;
    }
  }

  /** A formula of the running value, which plans list as {@code name}. */
  record Evaluate(String name, Formula formula) implements PostOp {
    @Override
    public ValueType resultType(ValueType running) {
      Operands.require(running.element() == ElementType.F32, "%s does not take %s", name, running);
      return running;
    }
  }

  /** A function of the running value and {@code other}, which is on the left if reversed. */
  record Combine(Binary function, Value other, boolean reversed) implements PostOp {
    @Override
    public List<Value> operands() {
      return List.of(other);
    }

    @Override
    public ValueType resultType(ValueType running) {
      Operands.requireBroadcastsInto(other, running.shape());
      return running.with(Operands.combinedType(function, running.element(), other));
    }
  }

  /** See {@link Kernel#thenTransposed}. */
  record Transpose(Permutation order) implements PostOp {
    @Override
    public ValueType resultType(ValueType running) {
      Operands.require(
          order.rank() == running.shape().rank(), "%s cannot be transposed by %s", running, order);
      return running.with(order.apply(running.shape()));
    }
  }

  /** See {@link Recorder#cast}. */
  record Cast(ElementType type) implements PostOp {
    @Override
    public ValueType resultType(ValueType running) {
      return running.with(type);
    }
  }

  /** See {@link Recorder#quantize}. */
  record Quantize(Value scale, Value zeroPoint) implements PostOp {
    @Override
    public List<Value> operands() {
      return List.of(scale, zeroPoint);
    }

    @Override
    public ValueType resultType(ValueType running) {
      Operands.require(running.element() == ElementType.F32, "cannot quantize %s", running);
      Operands.requireType(scale, ElementType.F32);
      Operands.requireType(zeroPoint, ElementType.I8, ElementType.U8);
      operands().forEach(operand -> Operands.requireBroadcastsInto(operand, running.shape()));
      return running.with(zeroPoint.elementType());
    }
  }
}
