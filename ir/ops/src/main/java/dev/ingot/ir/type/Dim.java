package dev.ingot.ir.type;

import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.limit.Limits;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A size: a number, or an integer expression over symbols, each of which is zero or more.
 *
 * <p>An expression is kept as a polynomial in normal form, so that sizes reached by different
 * arithmetic are usually equal: {@code ((h - 1) / 2) / 2 + 1} is {@code (h + 3) / 4}.
 */
public final class Dim {
  static final String RAGGED_NAME = "*";

  public static final Dim ZERO = of(0);
  public static final Dim ONE = of(1);

  /** A length that differs from row to row. */
  public static final Dim RAGGED = symbol(RAGGED_NAME);

  /** An interpretation of the arithmetic of sizes, such as source code that computes them. */
  public interface Algebra<T> {
    T constant(long value);

    T symbol(String name);

    T plus(T left, T right);

    T times(T left, T right);

    T floorDiv(T dividend, T divisor);

    T min(T left, T right);

    T max(T left, T right);

    /** Returns the largest of sizes that are equal or 1, or else 0 if one of them is. */
    default T broadcast(List<T> sizes) {
      T largest = sizes.stream().reduce(this::max).orElseThrow();
      return times(largest, sizes.stream().reduce(constant(1), this::min));
    }
  }

  /** No coefficient is zero. */
  private final SortedMap<Monomial, Long> terms;

  private final String text;

  private Dim(SortedMap<Monomial, Long> terms) {
    terms.values().removeAll(Set.of(0L));
    this.terms = terms;
    this.text = print(terms);
    if (text.length() > Limits.SIZE_CHARACTERS) {
      throw new TypeException(
          "a size needs more than " + Limits.SIZE_CHARACTERS + " characters to state");
    }
  }

  public static Dim of(long value) {
    return term(Monomial.ONE, value);
  }

  public static List<Dim> listOf(long... values) {
    return Arrays.stream(values).mapToObj(Dim::of).toList();
  }

  /** Puts ones in front of {@code shape} until it has {@code rank} sizes. */
  public static List<Dim> toRank(List<Dim> shape, int rank) {
    return Lists.concat(Collections.nCopies(rank - shape.size(), ONE), shape);
  }

  public static Dim symbol(String name) {
    return atom(new Atom.Symbol(name));
  }

  public static Dim product(List<Dim> factors) {
    return factors.stream().reduce(ONE, Dim::times);
  }

  /** Returns the size to which {@code sizes} broadcast in a call where they do. */
  public static Dim broadcast(List<Dim> sizes) {
    List<Dim> members =
        sizes.stream()
            .flatMap(size -> size.broadcastMembers().stream())
            .filter(size -> !size.is(1))
            .distinct()
            .sorted(Comparator.comparing(Dim::toString))
            .toList();
    List<Long> numbers = members.stream().filter(Dim::isConstant).map(Dim::value).toList();
    if (!numbers.isEmpty()) {
      return numbers.contains(0L) ? ZERO : of(Collections.max(numbers));
    }
    return members.size() < 2 ? product(members) : atom(new Atom.BroadcastSize(members));
  }

  private static Dim atom(Atom atom) {
    Interval range = atom.range();
    return range.low() == range.high() && Math.abs(range.low()) < Integer.MAX_VALUE
        ? of((long) range.low())
        : term(new Monomial(List.of(atom)), 1);
  }

  static Dim term(Monomial monomial, long coefficient) {
    return new Dim(new TreeMap<>(Map.of(monomial, coefficient)));
  }

  public boolean isConstant() {
    return terms.isEmpty() || terms.firstKey().atoms().isEmpty();
  }

  /** Tells whether this is the number {@code value}. */
  public boolean is(long value) {
    return isConstant() && constantTerm() == value;
  }

  /** Returns the number that this is, or throws a {@link TypeException} if it has symbols. */
  public long value() {
    if (!isConstant()) {
      throw new TypeException("expected a number, but got the symbolic size " + this);
    }
    return constantTerm();
  }

  /** Returns the name of the symbol, if this is one symbol and nothing more. */
  public Optional<String> symbolName() {
    return soleAtom() instanceof Atom.Symbol symbol ? Optional.of(symbol.name()) : Optional.empty();
  }

  /** Returns the sizes of which this is the {@link #broadcast}, or else just this. */
  public List<Dim> broadcastMembers() {
    return soleAtom() instanceof Atom.BroadcastSize broadcast ? broadcast.members() : List.of(this);
  }

  private @Nullable Atom soleAtom() {
    return terms.size() == 1 && terms.containsValue(1L) && terms.firstKey().atoms().size() == 1
        ? terms.firstKey().atoms().get(0)
        : null;
  }

  /**
   * Tells whether this could be 1, as {@code n} could, but neither {@code n + 2} nor {@code 4 * n}.
   */
  public boolean mayBeOne() {
    Dim excess = plus(-1);
    long step =
        excess.terms.headMap(Monomial.ONE).values().stream()
            .map(BigInteger::valueOf)
            .reduce(BigInteger.ZERO, BigInteger::gcd)
            .longValue();
    return step == 0 ? is(1) : excess.constantTerm() % step == 0 && !isAtLeast(of(2));
  }

  /** Returns the names of all symbols in this expression. */
  public Set<String> symbols() {
    Set<String> names = new LinkedHashSet<>();
    for (Monomial monomial : terms.keySet()) {
      for (Atom atom : monomial.atoms()) {
        if (atom instanceof Atom.Symbol symbol) {
          names.add(symbol.name());
        } else if (atom instanceof Atom.Quotient quotient) {
          names.addAll(quotient.dividend().symbols());
          names.addAll(quotient.divisor().symbols());
        } else if (atom instanceof Atom.Extreme extreme) {
          names.addAll(extreme.left().symbols());
          names.addAll(extreme.right().symbols());
        } else if (atom instanceof Atom.BroadcastSize broadcast) {
          broadcast.members().forEach(member -> names.addAll(member.symbols()));
        }
      }
    }
    return names;
  }

  public Dim plus(Dim other) {
    SortedMap<Monomial, Long> sum = new TreeMap<>(terms);
    other.terms.forEach((monomial, coefficient) -> sum.merge(monomial, coefficient, Dim::add));
    return new Dim(sum);
  }

  public Dim plus(long value) {
    return plus(of(value));
  }

  public Dim minus(Dim other) {
    return plus(other.times(-1));
  }

  public Dim times(Dim other) {
    if (is(1) || other.is(1)) {
      return is(1) ? other : this;
    }
    SortedMap<Monomial, Long> product = new TreeMap<>();
    terms.forEach(
        (left, a) ->
            other.terms.forEach(
                (right, b) ->
                    product.merge(left.times(right), exact(Math::multiplyExact, a, b), Dim::add)));
    return new Dim(product);
  }

  public Dim times(long value) {
    return times(of(value));
  }

  /** Divides, rounding down. */
  public Dim floorDiv(Dim divisor) {
    return divisor.isConstant()
        ? floorDiv(divisor.value())
        : dividedExactly(divisor).orElseGet(() -> atom(new Atom.Quotient(this, divisor)));
  }

  /** Divides, rounding down. */
  public Dim floorDiv(long divisor) {
    if (divisor == 0) {
      throw new TypeException("the size " + this + " is divided by zero");
    }
    if (divisor < 0) {
      return times(-1).floorDiv(exact(Math::multiplyExact, divisor, -1));
    }
    SortedMap<Monomial, Long> whole = new TreeMap<>(terms);
    whole.replaceAll((monomial, coefficient) -> Math.floorDiv(coefficient, divisor));
    SortedMap<Monomial, Long> rest = new TreeMap<>(terms);
    rest.replaceAll((monomial, coefficient) -> Math.floorMod(coefficient, divisor));
    return new Dim(whole).plus(new Dim(rest).remainderDiv(divisor));
  }

  /** Divides a polynomial whose coefficients all lie from 0 up to {@code divisor}. */
  private Dim remainderDiv(long divisor) {
    if (isConstant()) {
      return ZERO;
    }
    BigInteger gcd = BigInteger.valueOf(divisor);
    for (var term : terms.headMap(Monomial.ONE).entrySet()) {
      List<Atom> atoms = term.getKey().atoms();
      if (term.getValue() == 1
          && atoms.size() == 1
          && atoms.get(0) instanceof Atom.Quotient inner
          && inner.divisor().isConstant()) {
        // (a / b + c) / d is (a + b * c) / (b * d).
        Dim dividend = inner.dividend().plus(minus(atom(inner)).times(inner.divisor()));
        return dividend.floorDiv(inner.divisor().times(divisor));
      }
      gcd = gcd.gcd(BigInteger.valueOf(term.getValue()));
    }
    long common = gcd.longValueExact();
    return common == 1
        ? atom(new Atom.Quotient(this, of(divisor)))
        : floorDiv(common).floorDiv(divisor / common);
  }

  /** Returns the quotient, if long division by {@code divisor} leaves nothing over. */
  public Optional<Dim> dividedExactly(Dim divisor) {
    if (divisor.terms.isEmpty()) {
      return Optional.empty();
    }
    Map.Entry<Monomial, Long> lead = divisor.terms.entrySet().iterator().next();
    Dim quotient = ZERO;
    Dim rest = this;
    while (!rest.terms.isEmpty()) {
      Map.Entry<Monomial, Long> next = rest.terms.entrySet().iterator().next();
      Optional<Monomial> factor = next.getKey().dividedBy(lead.getKey());
      if (factor.isEmpty() || next.getValue() % lead.getValue() != 0) {
        return Optional.empty();
      }
      Dim step = term(factor.get(), next.getValue() / lead.getValue());
      quotient = quotient.plus(step);
      rest = rest.minus(step.times(divisor));
    }
    return Optional.of(quotient);
  }

  public Dim min(Dim other) {
    return extreme(false, other);
  }

  public Dim max(Dim other) {
    return extreme(true, other);
  }

  private Dim extreme(boolean largest, Dim other) {
    if (isAtLeast(other)) {
      return largest ? this : other;
    }
    if (other.isAtLeast(this)) {
      return largest ? other : this;
    }
    Optional<Dim> flatter =
        unnested(largest, other)
            .map(simpler -> simpler.extreme(largest, other))
            .or(() -> other.unnested(largest, this).map(simpler -> extreme(largest, simpler)));
    if (flatter.isPresent()) {
      return flatter.get();
    }
    boolean ordered = text.compareTo(other.text) > 0;
    return atom(new Atom.Extreme(largest, ordered ? this : other, ordered ? other : this));
  }

  /**
   * Drops a side of an inner extreme that {@code other} beats anyway, so that {@code max(max(h - 1,
   * 0) - 1, 0)} is {@code max(h - 2, 0)} and a run of crops does not nest.
   */
  private Optional<Dim> unnested(boolean largest, Dim other) {
    for (var term : terms.entrySet()) {
      List<Atom> atoms = term.getKey().atoms();
      if (term.getValue() == 1
          && atoms.size() == 1
          && atoms.get(0) instanceof Atom.Extreme inner
          && inner.largest() == largest) {
        Dim rest = minus(term(term.getKey(), 1));
        List<Dim> sides = List.of(rest.plus(inner.left()), rest.plus(inner.right()));
        for (int i = 0; i < 2; i++) {
          if (largest ? other.isAtLeast(sides.get(i)) : sides.get(i).isAtLeast(other)) {
            return Optional.of(sides.get(1 - i));
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Tells whether this is provably no less than {@code other}, whatever the symbols are. */
  public boolean isAtLeast(Dim other) {
    if (isConstant() && other.isConstant()) {
      return value() >= other.value();
    }
    return range().low() >= other.range().high() || SignProof.isNonNegative(minus(other));
  }

  /** Puts sizes in place of the symbols that {@code bindings} names. */
  public Dim substitute(Map<String, Dim> bindings) {
    return isConstant() ? this : fold(new Substitution(bindings));
  }

  /** Evaluates this expression in {@code algebra}. */
  public <T> T fold(Algebra<T> algebra) {
    return terms.entrySet().stream()
        .map(term -> foldTerm(term.getKey(), term.getValue(), algebra))
        .reduce(algebra::plus)
        .orElseGet(() -> algebra.constant(0));
  }

  private static <T> T foldTerm(Monomial monomial, long coefficient, Algebra<T> algebra) {
    return monomial.atoms().stream()
        .map(atom -> atom.fold(algebra))
        .reduce(algebra::times)
        .map(
            atoms -> coefficient == 1 ? atoms : algebra.times(algebra.constant(coefficient), atoms))
        .orElseGet(() -> algebra.constant(coefficient));
  }

  /** Returns the coefficient of each monomial. */
  Map<Monomial, Long> terms() {
    return Collections.unmodifiableMap(terms);
  }

  Interval range() {
    return terms.entrySet().stream()
        .map(term -> term.getKey().range().times(Interval.of(term.getValue())))
        .reduce(Interval.of(0), Interval::plus);
  }

  private long constantTerm() {
    return terms.getOrDefault(Monomial.ONE, 0L);
  }

  private static long add(long a, long b) {
    return exact(Math::addExact, a, b);
  }

  private static long exact(LongBinaryOperator operator, long a, long b) {
    try {
      return operator.applyAsLong(a, b);
    } catch (ArithmeticException e) {
      throw new TypeException("a size does not fit in 64 bits");
    }
  }

  private static String print(SortedMap<Monomial, Long> terms) {
    StringBuilder text = new StringBuilder();
    for (var term : terms.entrySet()) {
      long coefficient = term.getValue();
      if (text.isEmpty()) {
        text.append(term.getKey().print(coefficient));
      } else {
        text.append(coefficient < 0 ? " - " : " + ");
        text.append(term.getKey().print(Math.abs(coefficient)));
      }
    }
    return text.isEmpty() ? "0" : text.toString();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Dim that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  /** Returns the expression as the text IR writes it. */
  @Override
  public String toString() {
    return text;
  }
}
