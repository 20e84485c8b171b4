package dev.ingot.cli.table;

import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.Table;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The operations of {@code ingot table} that change rows and values. */
final class TableUpdates {
  private TableUpdates() {}

  @Command(name = "push", description = "Pushes gradients.")
  static final class PushFile extends TableOperation.OnOne {
    @Parameters(
        index = "1",
        paramLabel = "FILE",
        description =
            "Lines of KEY SLOT SHOWS CLICKS GRADIENT..., or for a dense table an .npy file.")
    private Path file;

    @Option(names = "--batch-size", paramLabel = "N", description = "By default, 1.")
    private int batchSize = 1;

    @Option(names = "--values", description = "Replaces a dense table's values instead.")
    private boolean values;

    @Override
    void run() {
      if (values && batchSize != 1) {
        throw new IngotException(
            "--values pushes no gradients, so --batch-size would have no effect");
      }
      where.change(
          store -> {
            if (values) {
              store.dense(name).pushValues(Npy.read(file).toFloatArray());
            } else if (store.table(name) instanceof SparseTable table) {
              table.push(TableText.push(file, table.width(), batchSize));
            } else {
              store.dense(name).pushGradients(Npy.read(file).toFloatArray(), batchSize);
            }
          });
    }
  }

  @Command(name = "shrink", description = "Ages rows by a day, and drops the cold ones.")
  static final class Shrink extends TableOperation.OnSome {
    @Option(
        names = "--decay",
        paramLabel = "NAME",
        split = ",",
        description = "Dense values to decay.")
    private List<String> values = new ArrayList<>();

    @Option(
        names = "--emb-dim",
        paramLabel = "N",
        description = "Decays as Paddle does: only every N-th element of a *.batch_sum.")
    private @Nullable Integer embDim;

    @Override
    void run() {
      if (!values.isEmpty() && names.size() != 1) {
        throw new IngotException("--decay needs the name of one dense table");
      }
      if (embDim != null && values.isEmpty()) {
        throw new IngotException("--emb-dim needs the values to decay, as --decay NAME.batch_sum");
      }
      where.change(this::shrink);
    }

    private void shrink(TableStore store) {
      if (embDim != null) {
        store.dense(names.get(0)).shrink(values, embDim);
      } else if (!values.isEmpty()) {
        store.dense(names.get(0)).shrink(values);
      } else {
        List<Table> tables = tables(store);
        Map<String, Long> dropped =
            store.shrink(
                tables.stream().filter(SparseTable.class::isInstance).map(Table::name).toList());
        for (Table table : tables) {
          out()
              .println(
                  table.name()
                      + (table instanceof SparseTable
                          ? ": dropped " + dropped.get(table.name()) + " rows"
                          : ": is dense, and stays as it is without --decay"));
        }
      }
    }
  }

  @Command(name = "copy", description = "Copies a table into another, which is made if need be.")
  static final class CopyCommand extends TableOperation.OnOne {
    @Parameters(index = "1", paramLabel = "TARGET", description = "The other table's name.")
    private String target;

    @Option(names = "--whitelist", paramLabel = "F", description = "Only the keys in this file.")
    private @Nullable Path whitelist;

    @Override
    void run() {
      where.change(
          store -> {
            if (whitelist == null) {
              store.table(name).copyTo(store, target);
            } else {
              store.sparse(name).copyTo(store, target, TableText.keys(whitelist));
            }
          });
    }
  }

  @Command(name = "clear", description = "Removes all rows, and sets dense values to zero.")
  static final class Clear extends TableOperation.OnSome {
    @Override
    void run() {
      where.change(store -> tables(store).forEach(Table::clear));
    }
  }
}
