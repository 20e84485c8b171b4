package dev.ingot.cli.table;

import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.Table;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * What a revert of a file of tables goes back to, kept in a second file beside it. The caller holds
 * the lock of the {@code live} file.
 */
record ConfirmedFile(Path live) {
  /** Keeps all that {@code store} has, in the place of what was kept before. */
  void confirm(TableStore store) {
    AtomicFile.writeLike(live, path(), out -> store.write(out, Selection.all()));
  }

  /** Keeps the first values of the dense tables among some that were just made. */
  void noteMade(List<Table> made) {
    List<Table> dense = made.stream().filter(DenseTable.class::isInstance).toList();
    if (dense.isEmpty() || !Files.exists(path())) {
      return;
    }
    try (TableStore kept = TableStore.embedded()) {
      kept.load(path(), Selection.all());
      dense.stream()
          .filter(table -> kept.find(table.name()).isEmpty())
          .forEach(table -> table.copyTo(kept, table.name()));
      confirm(kept);
    }
  }

  /** A newer sparse table was made empty. A dense one whose first values were not kept stays. */
  void revert(TableStore store) {
    if (!Files.exists(path())) {
      throw new IngotException(live + ": has never been confirmed");
    }
    store.tables().stream().filter(SparseTable.class::isInstance).forEach(Table::clear);
    store.load(path(), Selection.all());
  }

  private Path path() {
    return Path.of(live + ".confirmed" + Selection.EXTENSION);
  }
}
