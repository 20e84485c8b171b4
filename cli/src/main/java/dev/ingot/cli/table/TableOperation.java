package dev.ingot.cli.table;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.runtime.table.Table;
import dev.ingot.runtime.table.TableStore;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** One operation of {@code ingot table}. */
abstract class TableOperation extends Subcommand {
  @Mixin StoreFlags where;

  abstract void run();

  @Override
  public final Integer call() {
    run();
    return ExitStatus.SUCCESS;
  }

  abstract static class OnOne extends TableOperation {
    @Parameters(index = "0", paramLabel = "TABLE", description = "The table's name.")
    String name;
  }

  abstract static class OnSome extends TableOperation {
    @Parameters(paramLabel = "TABLE", description = "The tables. By default, all.")
    List<String> names = new ArrayList<>();

    List<Table> tables(TableStore store) {
      return names.isEmpty()
          ? store.tables()
          : names.stream().distinct().map(store::table).toList();
    }
  }
}
