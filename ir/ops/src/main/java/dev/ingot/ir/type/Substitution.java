package dev.ingot.ir.type;

import java.util.List;
import java.util.Map;

/** Rebuilds a size with some of its symbols replaced. */
record Substitution(Map<String, Dim> bindings) implements Dim.Algebra<Dim> {
  @Override
  public Dim constant(long value) {
    return Dim.of(value);
  }

  @Override
  public Dim symbol(String name) {
    return bindings.getOrDefault(name, Dim.symbol(name));
  }

  @Override
  public Dim plus(Dim left, Dim right) {
    return left.plus(right);
  }

  @Override
  public Dim times(Dim left, Dim right) {
    return left.times(right);
  }

  @Override
  public Dim floorDiv(Dim dividend, Dim divisor) {
    return dividend.floorDiv(divisor);
  }

  @Override
  public Dim min(Dim left, Dim right) {
    return left.min(right);
  }

  @Override
  public Dim max(Dim left, Dim right) {
    return left.max(right);
  }

  @Override
  public Dim broadcast(List<Dim> sizes) {
    return Dim.broadcast(sizes);
  }
}
