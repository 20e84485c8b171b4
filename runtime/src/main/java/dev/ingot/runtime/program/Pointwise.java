package dev.ingot.runtime.program;

import dev.ingot.tensor.ElementType;
import java.util.List;

/** The operations whose elements each depend on one element of every operand. */
public sealed interface Pointwise extends Operation {
  /** {@code x} as it is: the start of a kernel that has only post-ops. */
  record Identity(Value x) implements Pointwise {
    @Override
    public List<Value> operands() {
      return List.of(x);
    }

    @Override
    public ValueType resultType() {
      return x.type();
    }
  }

  /** See {@link Recorder#binary}. */
  record Combine(Binary function, Value a, Value b) implements Pointwise {
    @Override
    public List<Value> operands() {
      return List.of(a, b);
    }

    @Override
    public ValueType resultType() {
      return new ValueType(
          Operands.combinedType(function, a.elementType(), b),
          Operands.broadcast(a.shape(), b.shape()));
    }
  }

  /** See {@link Recorder#where}. */
  record Where(Value condition, Value a, Value b) implements Pointwise {
    @Override
    public List<Value> operands() {
      return List.of(condition, a, b);
    }

    @Override
    public ValueType resultType() {
      Operands.requireType(condition, ElementType.BOOL);
      Operands.requireType(b, a.elementType());
      return a.type()
          .with(Operands.broadcast(condition.shape(), Operands.broadcast(a.shape(), b.shape())));
    }
  }

  /** See {@link Recorder#dequantize}. */
  record Dequantize(Value x, Value scale, Value zeroPoint) implements Pointwise {
    @Override
    public List<Value> operands() {
      return List.of(x, scale, zeroPoint);
    }

    @Override
    public ValueType resultType() {
      Operands.requireType(x, ElementType.I8, ElementType.U8, ElementType.I32);
      Operands.requireType(scale, ElementType.F32);
      Operands.requireType(zeroPoint, x.elementType());
      return scale
          .type()
          .with(
              Operands.broadcast(x.shape(), Operands.broadcast(scale.shape(), zeroPoint.shape())));
    }
  }
}
