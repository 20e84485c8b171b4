package dev.ingot.runtime.program;

import dev.ingot.tensor.ElementType;
import org.jetbrains.annotations.ApiStatus;

/** A function of two elements of one type. Integers wrap. */
@UsedByGeneratedCode
public enum Binary {
  ADD,
  SUB,
  MUL,
  /** Integers truncate, and dividing one by zero is an exception. */
  DIV,
  POW,
  /** Propagates NaN. */
  MAX,
  /** Propagates NaN. */
  MIN,
  /** The remainder that has the divisor's sign. */
  MOD,
  /** The remainder that has the dividend's sign, as C's {@code fmod}. */
  REM,
  /** The left operand, times the right one where it is negative. */
  PRELU,
  /** Zero where the right operand is at most zero, and elsewhere the left one. */
  GATE,
  EQUAL,
  LESS,
  LESS_OR_EQUAL,
  GREATER,
  GREATER_OR_EQUAL,
  AND,
  OR,
  XOR;

  /** Returns the type of the result for operands of type {@code operands}. */
  @ApiStatus.Internal
  public ElementType resultType(ElementType operands) {
    return switch (this) {
      case EQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL -> ElementType.BOOL;
      default -> operands;
    };
  }

  boolean accepts(ElementType type) {
    return switch (this) {
      case AND, OR, XOR -> type != ElementType.F32;
      case MAX, MIN, EQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL -> true;
      default -> type != ElementType.BOOL;
    };
  }
}
