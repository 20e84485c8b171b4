package dev.ingot.runtime.isa;

/**
 * The lane-wise instructions with two operands, {@code left} and {@code right}. Lanes are floats
 * unless a name says otherwise, and products are added without being rounded first.
 */
public enum VectorOp {
  ADD,
  SUB,
  MUL,
  DIV,
  /** Passes on a NaN on the right. For one on the left, see {@link VectorEmitter#spreadNan}. */
  MIN,
  /** Passes on a NaN on the right. For one on the left, see {@link VectorEmitter#spreadNan}. */
  MAX,
  /** Replaces a NaN on the left by the number on the right. */
  MAX_NUMBER,
  AND,
  OR,
  XOR,
  /** Computes {@code result + left * right}. */
  ADD_PRODUCT,
  /** Computes {@code result - left * right}. */
  SUB_PRODUCT,
  /** Computes {@code result * left + right}. */
  MUL_THEN_ADD,
  ADD_INTS,
  /** Keeps the low 32 bits. */
  MUL_INTS
}
