package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** All that defines a table, apart from its contents. */
public sealed interface TableSpec {
  String name();

  TableSettings settings();

  TableSpec with(TableSettings newSettings);

  /** Tells whether the contents of a table of the {@code other} kind fit into this one. */
  boolean fits(TableSpec other);

  /** Words what the contents depend on, such as {@code sparse, with rows of 8 weights}. */
  String layout();

  /** Rows of {@code width} weights by key. */
  record Sparse(String name, int width, TableSettings settings) implements TableSpec {
    public static final int MAX_WIDTH = 1 << 16;

    public Sparse {
      checkName(name);
      checkSettings(name, "sparse", settings, Setting::isForSparse);
      if (width < 1 || width > MAX_WIDTH) {
        throw new IngotException(
            "table %s: a row has from 1 to %d weights, but not %d"
                .formatted(name, MAX_WIDTH, width));
      }
    }

    @Override
    public Sparse with(TableSettings newSettings) {
      return new Sparse(name, width, newSettings);
    }

    @Override
    public boolean fits(TableSpec other) {
      return other instanceof Sparse that && width == that.width;
    }

    @Override
    public String layout() {
      return "sparse, with rows of " + width + " weights";
    }
  }

  /** Named values that lie one after another in a flat array, and the rule that updates them. */
  record Dense(String name, List<Part> parts, Optimizer optimizer, TableSettings settings)
      implements TableSpec {
    public Dense {
      checkName(name);
      checkSettings(name, "dense", settings, Setting::isForDense);
      parts = List.copyOf(parts);
      Set<String> names = new HashSet<>();
      for (Part part : parts) {
        checkName(part.name());
        if (part.size() < 0 || !names.add(part.name())) {
          throw new IngotException(
              "table %s: the value %s %s"
                  .formatted(
                      name, part.name(), part.size() < 0 ? "has a negative size" : "is repeated"));
        }
      }
      Tensor.elementCount(new long[] {parts.stream().mapToLong(Part::size).sum()});
    }

    /** Returns the number of floats in all parts. */
    public int size() {
      return parts.stream().mapToInt(Part::size).sum();
    }

    @Override
    public Dense with(TableSettings newSettings) {
      return new Dense(name, parts, optimizer, newSettings);
    }

    @Override
    public boolean fits(TableSpec other) {
      return other instanceof Dense that
          && parts.equals(that.parts)
          && optimizer.getClass() == that.optimizer.getClass()
          && optimizer.stateArrays() == that.optimizer.stateArrays();
    }

    @Override
    public String layout() {
      return "dense, with " + parts + " under " + optimizer;
    }
  }

  /** One named value of a dense table, of {@code size} floats. */
  record Part(String name, int size) {
    @Override
    public String toString() {
      return name + ": " + size;
    }
  }

  private static void checkSettings(
      String name, String kind, TableSettings settings, Predicate<Setting> hasEffect) {
    for (Setting setting : settings.changes().keySet()) {
      if (!hasEffect.test(setting)) {
        throw new IngotException(
            "table %s: is %s, so %s would have no effect".formatted(name, kind, setting));
      }
    }
  }

  private static void checkName(String name) {
    if (name.isEmpty() || name.length() > 4096) {
      throw new IngotException(
          "a name in a table store has from 1 to 4096 characters, but not " + name.length());
    }
  }
}
