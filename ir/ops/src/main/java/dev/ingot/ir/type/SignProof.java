package dev.ingot.ir.type;

import dev.ingot.tensor.limit.Limits;
import java.util.List;
import java.util.Optional;

/**
 * Proves that a size is never negative, whatever its symbols are. What is not proved is checked
 * when the model is called.
 */
final class SignProof {
  private static final int MAX_NESTED_SPLITS = 2;

  /** Bounds the work, as case splits could multiply. Each size costs the length of its text. */
  private int budget = 10 * Limits.SIZE_CHARACTERS;

  private SignProof() {}

  static boolean isNonNegative(Dim size) {
    return new SignProof().proves(size, MAX_NESTED_SPLITS);
  }

  /** Bounds alone miss that {@code n - min(n, 4)} is not negative, so this splits on extremes. */
  private boolean proves(Dim size, int splits) {
    if (size.range().low() >= 0) {
      return true;
    }
    for (var term : size.terms().entrySet()) {
      List<Atom> atoms = term.getKey().atoms();
      if (splits > 0
          && atoms.size() == 1
          && atoms.get(0) instanceof Atom.Extreme extreme
          && budgetLastsFor(size)) {
        Dim rest = size.minus(Dim.term(term.getKey(), term.getValue()));
        boolean left = proves(rest.plus(extreme.left().times(term.getValue())), splits - 1);
        boolean right = proves(rest.plus(extreme.right().times(term.getValue())), splits - 1);
        boolean takesLarger = extreme.largest() == (term.getValue() > 0);
        if (takesLarger ? left || right : left && right) {
          return true;
        }
      }
    }
    return budgetLastsFor(size)
        && withoutQuotient(size).filter(bound -> proves(bound, splits)).isPresent();
  }

  /**
   * Returns an expression with one quotient fewer, which is negative whenever {@code size} is. It
   * shows that {@code h - 2 * (h / 2)} never is, as {@code d * (a / d)} lies from {@code a - d + 1}
   * to {@code a}.
   */
  private static Optional<Dim> withoutQuotient(Dim size) {
    for (var term : size.terms().entrySet()) {
      List<Atom> atoms = term.getKey().atoms();
      if (atoms.size() == 1
          && atoms.get(0) instanceof Atom.Quotient quotient
          && quotient.divisor().isConstant()) {
        long slack = quotient.divisor().value() - 1;
        try {
          Dim rest = size.minus(Dim.term(term.getKey(), term.getValue()));
          Dim worst = quotient.dividend().plus(term.getValue() > 0 ? -slack : 0);
          return Optional.of(
              rest.times(quotient.divisor()).plus(worst.times(term.getValue())).plus(slack));
        } catch (TypeException tooLargeToState) {
          return Optional.empty();
        }
      }
    }
    return Optional.empty();
  }

  private boolean budgetLastsFor(Dim size) {
    budget -= Math.min(size.toString().length(), budget);
    return budget > 0;
  }
}
