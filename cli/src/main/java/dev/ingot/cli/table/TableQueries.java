package dev.ingot.cli.table;

import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The operations of {@code ingot table} that only read. */
final class TableQueries {
  private TableQueries() {}

  @Command(name = "statistics", description = "Tells what tables hold.")
  static final class StatisticsCommand extends TableOperation.OnSome {
    @Override
    void run() {
      where.read(
          store -> tables(store).stream().map(TableText::statistics).forEach(out()::println));
    }
  }

  @Command(name = "dump", description = "Prints every row of a sparse table, with all its fields.")
  static final class Dump extends TableOperation.OnOne {
    @Override
    void run() {
      where.read(
          store -> {
            SparseTable table = store.sparse(name);
            out().println(TableText.ROW_HEADER);
            table.forEach(row -> out().println(TableText.row(row)));
          });
    }
  }

  @Command(name = "pull", description = "Prints the weights of keys, or a dense table's values.")
  static final class Pull extends TableOperation.OnOne {
    @Parameters(index = "1..*", paramLabel = "KEY", description = "The keys, for a sparse table.")
    private List<String> keys = new ArrayList<>();

    @Option(names = "--cvm", description = "Puts the two features of CVM before the weights.")
    private boolean cvm;

    @Override
    void run() {
      where.read(
          store -> {
            if (!keys.isEmpty() || cvm || store.table(name) instanceof SparseTable) {
              print(store.sparse(name));
            } else {
              print(store.dense(name));
            }
          });
    }

    private void print(SparseTable table) {
      if (keys.isEmpty()) {
        throw new IngotException("table " + name + ": is sparse, so a pull needs keys");
      }
      float[] values = table.pull(keys.stream().mapToLong(TableText::key).toArray(), cvm);
      int each = values.length / keys.size();
      for (int i = 0; i < keys.size(); i++) {
        out().println(TableText.floats(keys.get(i), values, i * each, each));
      }
    }

    private void print(DenseTable table) {
      float[] values = table.pull();
      int from = 0;
      for (TableSpec.Part part : table.spec().parts()) {
        out().println(TableText.floats(part.name(), values, from, part.size()));
        from += part.size();
      }
    }
  }

  @Command(
      name = "cache-threshold",
      description = "Prints the show that the rows of a cache exceed.")
  static final class CacheThreshold extends TableOperation.OnOne {
    @Override
    void run() {
      where.read(store -> out().println(store.sparse(name).cacheThreshold()));
    }
  }
}
