package dev.ingot.compiler.onnx.shape;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.stream.IntStream;

/**
 * Arithmetic on sizes that depends on their signs. It knows more than {@link Dim} does: {@code h -
 * 2} may be negative, but not once it is the size of an axis, or once a window of 3 has slid over
 * {@code h}. Without such facts, expressions would double with each slice and pad.
 */
public final class SizeAlgebra {
  /** Bounds the search for a symbol's least value. */
  private static final int MAX_LEAST = 256;

  private final Set<Dim> natural = new HashSet<>();

  /** For a symbol with a known least value, itself plus that value. */
  private final Map<String, Dim> shifts = new HashMap<>();

  /** Raises the least value of a symbol to the first that meets a requirement on it alone. */
  public void assume(Requirement requirement) {
    Dim excess = requirement.left().minus(requirement.right());
    Set<String> symbols = excess.symbols();
    if (requirement.relation() != Requirement.Relation.AT_LEAST || symbols.size() != 1) {
      return;
    }
    String symbol = symbols.iterator().next();
    Dim shifted = shifts.getOrDefault(symbol, Dim.symbol(symbol));
    long least = shifted.minus(Dim.symbol(symbol)).value();
    while (least < MAX_LEAST && excess.substitute(Map.of(symbol, Dim.of(least))).value() < 0) {
      shifts.put(symbol, Dim.symbol(symbol).plus(++least));
    }
  }

  /** Notes that {@code size} is never negative in a call that succeeds, and returns it. */
  public Dim assumeNatural(Dim size) {
    if (!size.isConstant()) {
      natural.add(size);
    }
    return size;
  }

  public boolean isNatural(Dim size) {
    return natural.contains(size) || isAtLeast(size, Dim.ZERO);
  }

  /** Tells whether {@code left >= right} in every call that succeeds. */
  public boolean isAtLeast(Dim left, Dim right) {
    try {
      return left.isAtLeast(right)
          || (!shifts.isEmpty() && left.substitute(shifts).isAtLeast(right.substitute(shifts)));
    } catch (TypeException tooLargeToState) {
      return false;
    }
  }

  public boolean mayBeOne(Dim size) {
    return size.mayBeOne() && !isAtLeast(size, Dim.of(2));
  }

  public Dim min(Dim a, Dim b) {
    return isAtLeast(a, b) ? b : isAtLeast(b, a) ? a : a.min(b);
  }

  public Dim max(Dim a, Dim b) {
    return isAtLeast(a, b) ? a : isAtLeast(b, a) ? b : a.max(b);
  }

  /** Returns the larger of {@code size} and zero. */
  public Dim positivePart(Dim size) {
    if (isNatural(size)) {
      return size;
    }
    return isNatural(size.times(-1)) ? Dim.ZERO : size.max(Dim.ZERO);
  }

  /** Returns an expression that is 1 if {@code left < right}, and else 0. */
  public Dim less(Dim left, Dim right) {
    if (left.isConstant() && right.isConstant()) {
      return left.value() < right.value() ? Dim.ONE : Dim.ZERO;
    }
    if (isNatural(left) && Dim.ZERO.isAtLeast(right)) {
      return Dim.ZERO;
    }
    if (isNatural(right) && Dim.of(-1).isAtLeast(left)) {
      return Dim.ONE;
    }
    return min(positivePart(right.minus(left)), Dim.ONE);
  }

  /** Returns an expression that is 1 if two sizes are equal, and else 0. */
  public Dim equal(Dim left, Dim right) {
    return not(differs(Fraction.of(left), Fraction.of(right)));
  }

  /** Applies a pointwise op, where its result can be stated as a fraction of sizes. */
  public Optional<Fraction> apply(Op op, ElementType result, List<Fraction> operands) {
    Fraction a = operands.get(0);
    if (op instanceof Unary unary) {
      return unary(unary, a);
    }
    if (op instanceof Binary binary) {
      return binary(binary, result, a, operands.get(1));
    }
    if (op == Conversion.WHERE) {
      return Optional.of(select(a.numerator(), operands.get(1), operands.get(2)));
    }
    return switch (result) {
      case F32, F64 -> Optional.of(a);
      case I64, I32 -> whole(truncate(a));
      case BOOL -> whole(differs(a, Fraction.of(Dim.ZERO)));
      default -> Optional.empty();
    };
  }

  private Optional<Fraction> unary(Unary op, Fraction a) {
    Dim top = a.numerator();
    return switch (op) {
      case NEG -> Optional.of(a.negate());
      case RELU -> Optional.of(Fraction.of(positivePart(top), a.denominator()));
      case ABS ->
          Optional.of(
              Fraction.of(positivePart(top).plus(positivePart(top.times(-1))), a.denominator()));
      case SIGN -> whole(less(Dim.ZERO, top).minus(less(top, Dim.ZERO)));
      case FLOOR -> Optional.of(keepSign(Fraction.of(a.floor()), a, a));
      case CEIL -> Optional.of(keepSign(Fraction.of(a.ceil()), a, a));
      case RECIPROCAL -> divide(Fraction.of(Dim.ONE), a);
      case NOT -> whole(not(top));
      default -> Optional.empty();
    };
  }

  private Optional<Fraction> binary(Binary op, ElementType result, Fraction a, Fraction b) {
    return switch (op) {
      case ADD -> Optional.of(keepSign(a.plus(b), a, b));
      case SUB -> Optional.of(a.minus(b));
      case MUL, AND -> Optional.of(keepSign(a.times(b), a, b));
      case DIV ->
          divide(a, b).map(exact -> result.isFloat() ? exact : Fraction.of(truncate(exact)));
      case MOD -> divide(a, b).map(q -> keepSign(a.minus(b.times(Fraction.of(q.floor()))), b, b));
      case REM -> divide(a, b).map(q -> keepSign(a.minus(b.times(Fraction.of(truncate(q)))), a, a));
      case POW -> power(a, b);
      case MAX, OR -> Optional.of(extreme(a, b, this::max));
      case MIN -> Optional.of(keepSign(extreme(a, b, this::min), a, b));
      case LESS -> whole(isLess(a, b));
      case GREATER -> whole(isLess(b, a));
      case LESS_OR_EQUAL -> whole(not(isLess(b, a)));
      case GREATER_OR_EQUAL -> whole(not(isLess(a, b)));
      case EQUAL -> whole(not(differs(a, b)));
      case XOR -> whole(differs(a, b));
      case PRELU, GATE -> Optional.empty();
    };
  }

  /** Divides exactly, if the sign of the divisor is known. */
  public Optional<Fraction> divide(Fraction a, Fraction b) {
    if (b.numerator().is(0)) {
      return Optional.empty();
    }
    if (isNatural(b.numerator())) {
      return Optional.of(keepSign(a.times(b.reciprocal()), a, b));
    }
    return isNatural(b.numerator().times(-1)) ? divide(a.negate(), b.negate()) : Optional.empty();
  }

  /** Rounds toward zero. */
  private Dim truncate(Fraction a) {
    if (a.isWhole()) {
      return a.numerator();
    }
    Dim above = positivePart(a.numerator()).floorDiv(a.denominator());
    Dim below = positivePart(a.numerator().times(-1)).floorDiv(a.denominator());
    return assumeNatural(above).minus(below);
  }

  private static Optional<Fraction> power(Fraction base, Fraction exponent) {
    return IntStream.rangeClosed(0, 4)
        .filter(count -> exponent.equals(Fraction.of(Dim.of(count))))
        .mapToObj(
            count ->
                Collections.nCopies(count, base).stream()
                    .reduce(Fraction.of(Dim.ONE), Fraction::times))
        .findFirst();
  }

  private Fraction select(Dim truth, Fraction a, Fraction b) {
    if (truth.isConstant()) {
      return truth.is(0) ? b : a;
    }
    return keepSign(b.plus(a.minus(b).times(Fraction.of(truth))), a, b);
  }

  private static Fraction extreme(Fraction a, Fraction b, BinaryOperator<Dim> choose) {
    return Fraction.of(
        choose.apply(a.numerator().times(b.denominator()), b.numerator().times(a.denominator())),
        a.denominator().times(b.denominator()));
  }

  private Dim isLess(Fraction a, Fraction b) {
    return less(a.numerator().times(b.denominator()), b.numerator().times(a.denominator()));
  }

  private Dim differs(Fraction a, Fraction b) {
    return isLess(a, b).plus(isLess(b, a));
  }

  /** Returns the result of an op that gives no negative number unless {@code a} or {@code b} is. */
  private Fraction keepSign(Fraction result, Fraction a, Fraction b) {
    if (isNatural(a.numerator()) && isNatural(b.numerator())) {
      assumeNatural(result.numerator());
    }
    return result;
  }

  private static Dim not(Dim truth) {
    return Dim.ONE.minus(truth);
  }

  private static Optional<Fraction> whole(Dim value) {
    return Optional.of(Fraction.of(value));
  }
}
