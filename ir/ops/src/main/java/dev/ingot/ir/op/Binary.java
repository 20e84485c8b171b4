package dev.ingot.ir.op;

import static dev.ingot.ir.op.Trait.ASSOCIATIVE;
import static dev.ingot.ir.op.Trait.BINARY;
import static dev.ingot.ir.op.Trait.COMMUTATIVE;
import static dev.ingot.ir.op.Trait.POST_OP;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** Pointwise functions of two operands of one element type, which broadcast. Integers wrap. */
public enum Binary implements Op {
  ADD(BINARY, POST_OP, COMMUTATIVE, ASSOCIATIVE),
  SUB(BINARY, POST_OP),
  MUL(BINARY, POST_OP, COMMUTATIVE, ASSOCIATIVE),
  /** Integers are rounded toward zero. */
  DIV(BINARY, POST_OP),
  POW(BINARY, POST_OP),
  MAX(BINARY, POST_OP, COMMUTATIVE),
  MIN(BINARY, POST_OP, COMMUTATIVE),
  /** The remainder with the sign of the divisor. */
  MOD(BINARY, POST_OP),
  /** The remainder with the sign of the dividend. */
  REM(BINARY, POST_OP),
  PRELU(BINARY, POST_OP),
  /** Zero where the second operand is at most zero, and elsewhere the first, even beside a NaN. */
  GATE(BINARY, POST_OP),
  EQUAL(COMMUTATIVE),
  LESS,
  LESS_OR_EQUAL,
  GREATER,
  GREATER_OR_EQUAL,
  AND(COMMUTATIVE),
  OR(COMMUTATIVE),
  XOR(COMMUTATIVE);

  private final Signature signature;

  Binary(Trait... traits) {
    this.signature = Signature.of(2).with(traits);
  }

  /** Returns the element type of the result, for that of the operands. */
  public ElementType resultType(ElementType operands) {
    return has(BINARY) ? operands : ElementType.BOOL;
  }

  @Override
  public Signature signature() {
    return signature;
  }

  @Override
  public TensorType infer(Inference in) {
    List<ElementType> allowed =
        switch (this) {
          case AND, OR, XOR -> ElementTypes.TRUTH;
          case EQUAL -> ElementTypes.COMPARABLE;
          default -> ElementTypes.NUMBERS;
        };
    ElementType element = in.expectElement(0, allowed).element();
    in.expectSameElement(0, 1);
    return new TensorType(resultType(element), in.broadcastAll());
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor a = in.broadcast(0);
    Tensor b = in.broadcast(1);
    Tensor y = in.allocate();
    for (int i = 0; i < y.elementCount(); i++) {
      combine(a, i, b, i, y);
    }
    return y;
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula a = in.operand(0);
    Formula b = in.operand(1);
    Formula g = in.gradient();
    boolean first = in.target() == 0;
    return Optional.of(
        switch (this) {
          case ADD -> g;
          case SUB -> first ? g : g.then(Unary.NEG);
          case MUL -> g.times(first ? b : a);
          case DIV -> first ? g.over(b) : g.times(in.result()).over(b).then(Unary.NEG);
          case POW ->
              first
                  ? g.times(a.then(POW, b.plus(-1)).gate(b.then(Unary.ABS)).times(b))
                  : g.times(in.result().times(a.then(Unary.LOG)).gate(a));
          case MAX, MIN -> {
            // A tie is shared equally.
            Formula lead = first == (this == MAX) ? a.minus(b) : b.minus(a);
            yield g.plus(g.gate(lead)).minus(g.gate(lead.then(Unary.NEG))).times(0.5);
          }
          case MOD, REM -> first ? g : g.times(in.result().minus(a).over(b));
          case PRELU -> g.times(first ? b.from(1).gate(a).plus(b) : a.then(MIN, Formula.of(0)));
          case GATE -> first ? g.gate(b) : Formula.ZERO;
          case EQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL, AND, OR, XOR -> Formula.ZERO;
        });
  }

  /** Sets {@code y[at]} to this function of {@code a[at]} and {@code b[from]}. */
  void combine(Tensor a, int at, Tensor b, int from, Tensor y) {
    if (a.elementType() == ElementType.STRING) {
      y.setLong(at, bit(a.getString(at).equals(b.getString(from))));
    } else if (a.elementType().isFloat()) {
      y.setDouble(at, onFloats(a.getDouble(at), b.getDouble(from)));
    } else {
      y.setLong(at, onIntegers(a.elementType(), a.getLong(at), b.getLong(from)));
    }
  }

  double onFloats(double a, double b) {
    return switch (this) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / b;
      case POW -> power(a, b);
      case MAX, OR -> Math.max(a, b);
      case MIN, AND -> Math.min(a, b);
      case MOD -> modulus(a, b);
      case REM -> a % b;
      case PRELU -> a < 0 ? a * b : a;
      case GATE -> b <= 0 ? 0 : a;
      case EQUAL -> bit(a == b);
      case LESS -> bit(a < b);
      case LESS_OR_EQUAL -> bit(a <= b);
      case GREATER -> bit(a > b);
      case GREATER_OR_EQUAL -> bit(a >= b);
      case XOR -> bit(a != b);
    };
  }

  long onIntegers(ElementType type, long a, long b) {
    return type == ElementType.U64 ? onUnsigned(a, b) : onSigned(a, b);
  }

  /** Only {@code u64} needs this, as a {@code long} holds the true value of any other integer. */
  private long onUnsigned(long a, long b) {
    return switch (this) {
      case DIV -> Long.divideUnsigned(a, divisor(b));
      case MOD, REM -> Long.remainderUnsigned(a, divisor(b));
      case POW -> naturalPower(a, b);
      case PRELU -> a;
      case GATE -> b == 0 ? 0 : a;
      // Flipping the top bit turns the unsigned order into the signed one.
      case MAX, MIN -> onSigned(a ^ Long.MIN_VALUE, b ^ Long.MIN_VALUE) ^ Long.MIN_VALUE;
      case LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL ->
          onSigned(a ^ Long.MIN_VALUE, b ^ Long.MIN_VALUE);
      case ADD, SUB, MUL, EQUAL, AND, OR, XOR -> onSigned(a, b);
    };
  }

  private long onSigned(long a, long b) {
    return switch (this) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / divisor(b);
      case POW -> b < 0 && Math.abs(a) != 1 ? 0 : naturalPower(a, b);
      case MAX, OR -> Math.max(a, b);
      case MIN, AND -> Math.min(a, b);
      case MOD -> Math.floorMod(a, divisor(b));
      case REM -> a % divisor(b);
      case PRELU -> a < 0 ? a * b : a;
      case GATE -> b <= 0 ? 0 : a;
      case EQUAL -> bit(a == b);
      case LESS -> bit(a < b);
      case LESS_OR_EQUAL -> bit(a <= b);
      case GREATER -> bit(a > b);
      case GREATER_OR_EQUAL -> bit(a >= b);
      case XOR -> a ^ b;
    };
  }

  private static int bit(boolean truth) {
    return truth ? 1 : 0;
  }

  private static long divisor(long value) {
    if (value == 0) {
      throw new IngotException("an integer is divided by zero");
    }
    return value;
  }

  private static double modulus(double a, double b) {
    double rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }

  /** As C's pow, which unlike Java's takes 1 to any power to be 1. */
  private static double power(double base, double exponent) {
    return base == 1 || (base == -1 && Double.isInfinite(exponent)) ? 1 : Math.pow(base, exponent);
  }

  private static long naturalPower(long base, long exponent) {
    long result = 1;
    long square = base;
    for (long bits = exponent; bits != 0; bits >>>= 1) {
      result *= (bits & 1) == 1 ? square : 1;
      square *= square;
    }
    return result;
  }
}
