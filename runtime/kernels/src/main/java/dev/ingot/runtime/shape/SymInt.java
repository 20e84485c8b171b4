package dev.ingot.runtime.shape;

import org.jspecify.annotations.Nullable;

/**
 * A symbolic integer: a size, a stride or an offset that may depend on the sizes of a call's
 * inputs. It has a value, that of the call being planned, and remembers how that was computed.
 *
 * <p>Whatever the planner learns of the value becomes a guard of the plan. A comparison requires
 * the same outcome of later calls. Reading the value <em>pins</em> it, which requires the same
 * value. So code that knows nothing of symbols stays correct, and only narrows its plan's range.
 */
@SuppressWarnings("serial") // It is a Number so that generated code can mix it with literals.
public final class SymInt extends Number {
  public static final SymInt ZERO = new SymInt(0);
  public static final SymInt ONE = new SymInt(1);

  private final long value;

  /** Null for a constant. */
  private final @Nullable SizeTerm term;

  private SymInt(long value) {
    this.value = value;
    this.term = null;
  }

  SymInt(long value, SizeTerm term) {
    this.value = value;
    this.term = term;
  }

  public static SymInt of(long value) {
    return value == 0 ? ZERO : value == 1 ? ONE : new SymInt(value);
  }

  public static SymInt of(Number number) {
    return number instanceof SymInt size ? size : of(number.longValue());
  }

  public boolean isConstant() {
    return term == null;
  }

  /** Returns the value without a guard. No decision may depend on that, but a remark may. */
  public long recorded() {
    return value;
  }

  public SymInt plus(SymInt other) {
    return isLiteral(0) ? other : other.isLiteral(0) ? this : apply(SizeOperator.PLUS, other);
  }

  public SymInt minus(SymInt other) {
    return other.isLiteral(0) ? this : isSame(other) ? ZERO : apply(SizeOperator.MINUS, other);
  }

  /** Multiplies, saturating where a {@code long} would overflow. */
  public SymInt times(SymInt other) {
    if (isLiteral(1) || other.isLiteral(0)) {
      return other;
    }
    return other.isLiteral(1) || isLiteral(0) ? this : apply(SizeOperator.TIMES, other);
  }

  public SymInt times(long factor) {
    return times(of(factor));
  }

  public SymInt floorDiv(SymInt divisor) {
    requireNonZero(divisor);
    return divisor.isLiteral(1)
        ? this
        : isSame(divisor) ? ONE : apply(SizeOperator.FLOOR_DIV, divisor);
  }

  public SymInt min(SymInt other) {
    return apply(SizeOperator.MIN, other);
  }

  public SymInt max(SymInt other) {
    return apply(SizeOperator.MAX, other);
  }

  public SymInt abs() {
    return isLessThan(0) ? times(-1) : this;
  }

  public boolean is(long number) {
    if (term != null) {
      if (value == number) {
        term.requireBetween(number, number);
      } else {
        term.requireOtherThan(number);
      }
    }
    return value == number;
  }

  public boolean is(SymInt other) {
    return other.term == null ? is(other.value) : minus(other).is(0);
  }

  public boolean isLessThan(long number) {
    if (term != null) {
      if (value < number) {
        term.requireBetween(Long.MIN_VALUE, number - 1);
      } else {
        term.requireBetween(number, Long.MAX_VALUE);
      }
    }
    return value < number;
  }

  public boolean isLessThan(SymInt other) {
    return other.term == null ? isLessThan(other.value) : minus(other).isLessThan(0);
  }

  public boolean exceeds(long number) {
    return number < Long.MAX_VALUE && !isLessThan(number + 1);
  }

  /** Orders two values, as a comparator does. */
  public static int compare(SymInt a, SymInt b) {
    return a.isLessThan(b) ? -1 : b.isLessThan(a) ? 1 : 0;
  }

  /** Pins the value, and returns it. */
  @Override
  public long longValue() {
    if (term != null) {
      term.requireBetween(value, value);
    }
    return value;
  }

  @Override
  public int intValue() {
    return (int) longValue();
  }

  @Override
  public float floatValue() {
    return (float) longValue();
  }

  @Override
  public double doubleValue() {
    return (double) longValue();
  }

  /** Compares the values, as {@link #is(SymInt)} does. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SymInt that && is(that);
  }

  /** Pins the value. */
  @Override
  public int hashCode() {
    return Long.hashCode(longValue());
  }

  /** Prints the {@link #recorded} value. */
  @Override
  public String toString() {
    return Long.toString(value);
  }

  @Nullable SizeTerm term() {
    return term;
  }

  private boolean isLiteral(long number) {
    return term == null && value == number;
  }

  @SuppressWarnings("ReferenceEquality") // A trace makes each expression once.
  private boolean isSame(SymInt other) {
    return this == other;
  }

  private SymInt apply(SizeOperator operator, SymInt other) {
    SizeTerm either = term == null ? other.term : term;
    return either == null
        ? of(operator.apply(value, other.value))
        : either.trace().apply(operator, this, other);
  }

  private static void requireNonZero(SymInt divisor) {
    if (divisor.is(0)) {
      throw new ArithmeticException("/ by zero");
    }
  }
}
