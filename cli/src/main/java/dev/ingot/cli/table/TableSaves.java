package dev.ingot.cli.table;

import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.file.LockFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The operations of {@code ingot table} that keep a state and go back to one. */
final class TableSaves {
  private TableSaves() {}

  @Command(name = "save", description = "Saves all rows, a delta or a cache.")
  static final class Save extends TableOperation {
    @Mixin private SelectionFlags flags;

    @Override
    void run() {
      Selection selection = flags.selection();
      Consumer<TableStore> save =
          store -> out().println("wrote " + store.save(flags.path(), selection));
      if (selection.mode() == Selection.Mode.DELTA) {
        where.change(save);
      } else {
        // The tables may be read from the very file that is replaced.
        LockFile.holding(selection.fileAt(flags.path()), () -> where.read(save));
      }
    }
  }

  @Command(name = "load", description = "Loads a save, or the tables of a checkpoint.")
  static final class Load extends TableOperation {
    @Mixin private SelectionFlags flags;

    @Override
    void run() {
      where.fill(
          store ->
              StoreFlags.load(store, flags.path(), flags.selection())
                  .forEach(table -> out().println("loaded " + table.name())));
    }
  }

  @Command(name = "confirm", description = "Keeps all updates so far.")
  static final class Confirm extends TableOperation {
    @Override
    void run() {
      Optional<Path> file = where.file().filter(Files::exists);
      if (file.isPresent()) {
        LockFile.holding(file.get(), () -> where.read(new ConfirmedFile(file.get())::confirm));
      } else {
        where.read(TableStore::confirm);
      }
    }
  }

  @Command(name = "revert", description = "Undoes all updates since the last confirm.")
  static final class Revert extends TableOperation {
    @Override
    void run() {
      where.change(
          store ->
              where
                  .file()
                  .ifPresentOrElse(file -> new ConfirmedFile(file).revert(store), store::revert));
    }
  }
}
