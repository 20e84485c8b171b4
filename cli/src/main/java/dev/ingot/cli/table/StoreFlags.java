package dev.ingot.cli.table;

import static java.util.function.Predicate.not;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.Table;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.LockFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Says where a command's tables are: in a saved file, or on servers. */
public final class StoreFlags {
  @Option(
      names = "--tables",
      paramLabel = "F.tables",
      description = "Tables that are saved in a file, or in a checkpoint.")
  private @Nullable Path file;

  @Option(
      names = "--servers",
      paramLabel = "HOST:PORT",
      split = ",",
      description = "Tables that are on these servers.")
  private List<String> addresses = new ArrayList<>();

  @Option(
      names = "--request-timeout",
      paramLabel = "S",
      description = "Seconds for a request to a server. By default, 500.")
  private @Nullable Integer requestSeconds;

  @Option(
      names = "--connect-timeout",
      paramLabel = "S",
      description = "Seconds for connecting. By default, 10.")
  private @Nullable Integer connectSeconds;

  @Option(
      names = "--retries",
      paramLabel = "N",
      description = "How often a failed request is sent again. By default, 3.")
  private @Nullable Integer retries;

  @Mixin private TlsFlags tls;

  /** Loads a save, or the tables of a checkpoint. */
  static List<Table> load(TableStore store, Path path, Selection selection) {
    return Checkpoint.isAt(path)
        ? Checkpoint.read(path).loadTables(store, selection)
        : store.load(path, selection);
  }

  Optional<Path> file() {
    return Optional.ofNullable(file);
  }

  /** Opens the store that the flags name, or returns null, which a {@code try} takes too. */
  public @Nullable TableStore openIfGiven() {
    return areGiven() ? open(/* mayBeNew= */ false) : null;
  }

  public boolean areGiven() {
    return !servers().isEmpty() || file != null;
  }

  void read(Consumer<TableStore> work) {
    try (TableStore store = open(/* mayBeNew= */ false)) {
      work.accept(store);
    }
  }

  /** As {@link #read}, and a file is then saved anew. */
  void change(Consumer<TableStore> work) {
    change(/* mayBeNew= */ false, work);
  }

  /** As {@link #change}, and the file need not exist. */
  void fill(Consumer<TableStore> work) {
    change(/* mayBeNew= */ true, work);
  }

  void onServers(String command, Consumer<TableStore> work) {
    if (servers().isEmpty()) {
      throw new IngotException(command + " needs --servers");
    }
    read(work);
  }

  private void change(boolean mayBeNew, Consumer<TableStore> work) {
    if (file != null
        && !(file.toString().endsWith(Selection.EXTENSION)
            && (!Files.exists(file) || TableStore.isFullSave(file)))) {
      throw new IngotException(
          "%s: only a full save, in a %s file, can be changed; `ingot table load` makes one"
              .formatted(file, Selection.EXTENSION));
    }
    Runnable change =
        () -> {
          try (TableStore store = open(mayBeNew)) {
            List<Table> former = file == null ? List.of() : store.tables();
            work.accept(store);
            if (file != null) {
              store.save(file, Selection.all());
              new ConfirmedFile(file)
                  .noteMade(store.tables().stream().filter(not(former::contains)).toList());
            }
          }
        };
    // A misspelt name is refused without making its folder.
    if (file != null && (mayBeNew || Files.exists(file))) {
      LockFile.holding(file, change);
    } else {
      change.run();
    }
  }

  private TableStore open(boolean mayBeNew) {
    Optional<Servers> servers = servers();
    if (servers.isPresent() == (file != null)) {
      throw new IngotException("give either --tables or --servers");
    }
    TableStore store = servers.map(TableStore::connect).orElseGet(TableStore::embedded);
    if (file != null && (!mayBeNew || Files.exists(file))) {
      load(store, file, Selection.all());
    }
    return store;
  }

  private Optional<Servers> servers() {
    if (addresses.isEmpty()) {
      if (requestSeconds != null
          || connectSeconds != null
          || retries != null
          || tls.tls().isPresent()) {
        throw new IngotException("timeouts, retries and certificates need --servers");
      }
      return Optional.empty();
    }
    Servers servers = Servers.at(addresses);
    servers = tls.tls().map(servers::withTls).orElse(servers);
    if (requestSeconds != null) {
      servers = servers.withRequestTimeout(Duration.ofSeconds(requestSeconds));
    }
    if (connectSeconds != null) {
      servers = servers.withConnectTimeout(Duration.ofSeconds(connectSeconds));
    }
    return Optional.of(retries == null ? servers : servers.withRetries(retries));
  }
}
