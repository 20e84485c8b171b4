package dev.ingot.ir.type;

import java.util.List;

/** A factor of a {@link Dim} that sums and products cannot take apart. Text is its identity. */
sealed interface Atom {
  Interval range();

  <T> T fold(Dim.Algebra<T> algebra);

  /** A size that is known only when the model is called. */
  record Symbol(String name) implements Atom {
    @Override
    public Interval range() {
      return Interval.SIZES;
    }

    @Override
    public <T> T fold(Dim.Algebra<T> algebra) {
      return algebra.symbol(name);
    }

    @Override
    public String toString() {
      return name.equals(Dim.RAGGED_NAME) ? name : Names.print(name);
    }
  }

  /** A division that rounds down. */
  record Quotient(Dim dividend, Dim divisor) implements Atom {
    @Override
    public Interval range() {
      return dividend.range().floorDiv(divisor.range());
    }

    @Override
    public <T> T fold(Dim.Algebra<T> algebra) {
      return algebra.floorDiv(dividend.fold(algebra), divisor.fold(algebra));
    }

    @Override
    public String toString() {
      return operand(dividend) + " / " + operand(divisor);
    }

    private static String operand(Dim dim) {
      return dim.isConstant() || dim.symbolName().isPresent() ? dim.toString() : "(" + dim + ")";
    }
  }

  /** What sizes broadcast to, of which any may be 1. They are distinct, sorted and no numbers. */
  record BroadcastSize(List<Dim> members) implements Atom {
    @Override
    public Interval range() {
      return new Interval(
          0, members.stream().mapToDouble(size -> size.range().high()).max().orElseThrow());
    }

    @Override
    public <T> T fold(Dim.Algebra<T> algebra) {
      return algebra.broadcast(members.stream().map(size -> size.fold(algebra)).toList());
    }

    @Override
    public String toString() {
      return members.stream()
          .map(Dim::toString)
          .reduce((a, b) -> "broadcast(" + a + ", " + b + ")")
          .orElseThrow();
    }
  }

  /** The smaller or the larger of two sizes. */
  record Extreme(boolean largest, Dim left, Dim right) implements Atom {
    @Override
    public Interval range() {
      return largest ? left.range().max(right.range()) : left.range().min(right.range());
    }

    @Override
    public <T> T fold(Dim.Algebra<T> algebra) {
      T a = left.fold(algebra);
      T b = right.fold(algebra);
      return largest ? algebra.max(a, b) : algebra.min(a, b);
    }

    @Override
    public String toString() {
      return (largest ? "max(" : "min(") + left + ", " + right + ")";
    }
  }
}
