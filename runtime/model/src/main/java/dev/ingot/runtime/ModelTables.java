package dev.ingot.runtime;

import dev.ingot.runtime.lookup.Lookups;
import dev.ingot.runtime.table.TableStore;

/** A model's lookups and the store that they use, which the model owns unless it was given one. */
record ModelTables(Lookups lookups, TableStore store, boolean owned) implements AutoCloseable {
  static ModelTables open(Class<?> model, Lookups lookups, LoadOptions options) {
    return new ModelTables(
        lookups,
        options.tables().orElseGet(() -> lookups.embed(model)),
        options.tables().isEmpty());
  }

  @Override
  public void close() {
    if (owned) {
      store.close();
    }
  }
}
