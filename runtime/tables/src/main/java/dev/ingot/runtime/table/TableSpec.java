package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** All that defines a table, apart from its contents. */
public sealed interface TableSpec {
  /** Returns the name in the store. */
  String name();

  /** Returns the settings. */
  TableSettings settings();

  /** Returns the same table with other settings. */
  TableSpec with(TableSettings newSettings);

  /**
   * Rows of weights by key.
   *
   * @param name the name in the store
   * @param width the number of weights in a row, up to 65,536
   * @param settings all but {@code scale_datanorm} have an effect
   */
  record Sparse(String name, int width, TableSettings settings) implements TableSpec {
    private static final int MAX_WIDTH = 1 << 16;

    /** Checks the name, the width and the settings. */
    public Sparse {
      checkName(name);
      checkSettings(name, "sparse", settings, TableSetting::isForSparse);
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
  }

  /**
   * Named values that lie one after another in a flat array, and the rule that updates them.
   *
   * @param name the name in the store
   * @param parts the values, in order
   * @param optimizer what a push of gradients does
   * @param settings those that are {@linkplain TableSetting#isForDense for dense tables}
   */
  record Dense(String name, List<Part> parts, Optimizer optimizer, TableSettings settings)
      implements TableSpec {
    /** Checks the names, the sizes and the settings. */
    public Dense {
      checkName(name);
      checkSettings(name, "dense", settings, TableSetting::isForDense);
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
  }

  /**
   * One named value of a dense table.
   *
   * @param name what a shrink knows it by
   * @param size the number of its floats
   */
  record Part(String name, int size) {
    @Override
    public String toString() {
      return name + ": " + size;
    }
  }

  private static void checkSettings(
      String name, String kind, TableSettings settings, Predicate<TableSetting> hasEffect) {
    for (TableSetting setting : settings.changes().keySet()) {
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
