package dev.ingot.ir.type;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * A product of atoms, in a fixed order. Monomials sort by falling degree and then by their atoms,
 * an order that multiplication preserves, as long division needs.
 */
record Monomial(List<Atom> atoms) implements Comparable<Monomial> {
  static final Monomial ONE = new Monomial(List.of());

  Monomial times(Monomial other) {
    return new Monomial(
        Stream.concat(atoms.stream(), other.atoms.stream())
            .sorted(Comparator.comparing(Atom::toString))
            .toList());
  }

  Optional<Monomial> dividedBy(Monomial divisor) {
    List<Atom> rest = new ArrayList<>(atoms);
    for (Atom atom : divisor.atoms) {
      if (!rest.remove(atom)) {
        return Optional.empty();
      }
    }
    return Optional.of(new Monomial(List.copyOf(rest)));
  }

  Interval range() {
    return atoms.stream().map(Atom::range).reduce(Interval.of(1), Interval::times);
  }

  /** Prints this times {@code coefficient}, whose sign is left to the caller unless it leads. */
  String print(long coefficient) {
    if (coefficient == 1 && atoms.size() == 1) {
      return atoms.get(0).toString();
    }
    StringJoiner factors =
        new StringJoiner(" * ", coefficient == -1 && !atoms.isEmpty() ? "-" : "", "");
    if (Math.abs(coefficient) != 1 || atoms.isEmpty()) {
      factors.add(Long.toString(coefficient));
    }
    for (Atom atom : atoms) {
      factors.add(atom instanceof Atom.Quotient ? "(" + atom + ")" : atom.toString());
    }
    return factors.toString();
  }

  @Override
  public int compareTo(Monomial other) {
    int order = Integer.compare(other.atoms.size(), atoms.size());
    for (int i = 0; order == 0 && i < atoms.size(); i++) {
      order = atoms.get(i).toString().compareTo(other.atoms.get(i).toString());
    }
    return order;
  }
}
