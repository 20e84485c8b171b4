package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;

/** Functions of the bits of two integers of one type, which broadcast. */
public enum Bitwise implements Op {
  BIT_AND,
  BIT_OR,
  BIT_XOR,
  /** A count that is negative, or the type's width or more, shifts all bits out. */
  SHIFT_LEFT,
  /** As {@link #SHIFT_LEFT}. A signed integer keeps its sign. */
  SHIFT_RIGHT;

  @Override
  public Signature signature() {
    return Signature.of(2);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType type = in.expectElement(0, ElementTypes.INTEGERS);
    in.expectSameElement(0, 1);
    return type.withShape(in.broadcastAll());
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor a = in.broadcast(0);
    Tensor b = in.broadcast(1);
    return in.fromLongs(i -> apply(a.getLong(i), b.getLong(i), a.elementType().isUnsigned()));
  }

  private long apply(long a, long b, boolean unsigned) {
    boolean allOut = b < 0 || b >= Long.SIZE;
    return switch (this) {
      case BIT_AND -> a & b;
      case BIT_OR -> a | b;
      case BIT_XOR -> a ^ b;
      case SHIFT_LEFT -> allOut ? 0 : a << b;
      case SHIFT_RIGHT -> unsigned ? (allOut ? 0 : a >>> b) : a >> (allOut ? Long.SIZE - 1 : b);
    };
  }
}
