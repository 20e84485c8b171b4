package dev.ingot.cli.table;

import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** {@code ingot table}, with a class for each operation. */
@Command(
    name = "table",
    description = "Works on tables, in a saved file or on servers.",
    synopsisSubcommandLabel = "OPERATION")
public final class TableCommand {
  /** Reading all their flags takes picocli a while, so other commands go without the operations. */
  public static void addOperations(CommandLine table) {
    List.of(
            new TableDefinitions.Create(),
            new TableDefinitions.CreateDense(),
            new TableDefinitions.Configure(),
            new TableQueries.StatisticsCommand(),
            new TableQueries.Dump(),
            new TableQueries.Pull(),
            new TableUpdates.PushFile(),
            new TableSaves.Save(),
            new TableSaves.Load(),
            new TableUpdates.Shrink(),
            new TableQueries.CacheThreshold(),
            new TableUpdates.CopyCommand(),
            new TableUpdates.Clear(),
            new TableSaves.Confirm(),
            new TableSaves.Revert(),
            new TableSignals.Send(),
            new TableSignals.Receive(),
            new TableSignals.Promote(),
            new TableSignals.Stop())
        .forEach(table::addSubcommand);
  }
}
