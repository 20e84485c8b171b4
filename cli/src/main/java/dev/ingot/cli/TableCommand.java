package dev.ingot.cli;

import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Message;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.Table;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code ingot table}, with a class for each operation. */
@Command(
    name = "table",
    description = "Works on tables, in a saved file or on servers.",
    synopsisSubcommandLabel = "OPERATION")
final class TableCommand {
  /** Reading all their flags takes picocli a while, so other commands go without the operations. */
  static void addOperations(CommandLine table) {
    List.of(
            new Create(),
            new CreateDense(),
            new Configure(),
            new Stats(),
            new Dump(),
            new Pull(),
            new PushFile(),
            new Save(),
            new Load(),
            new Shrink(),
            new Threshold(),
            new Copy(),
            new Clear(),
            new Confirm(),
            new Revert(),
            new Send(),
            new Receive(),
            new Stop())
        .forEach(table::addSubcommand);
  }

  private static TableSettings changed(TableSettings settings, Map<String, String> changes) {
    TableSettings result = settings;
    for (var change : changes.entrySet()) {
      result = result.with(TableSetting.named(change.getKey()), change.getValue());
    }
    return result;
  }

  private abstract static class Operation extends Subcommand {
    @Mixin StoreFlags where;

    abstract void run();

    @Override
    public final Integer call() {
      run();
      return Main.SUCCESS;
    }
  }

  private abstract static class OnOne extends Operation {
    @Parameters(index = "0", paramLabel = "TABLE", description = "The table's name.")
    String name;
  }

  private abstract static class OnSome extends Operation {
    @Parameters(paramLabel = "TABLE", description = "The tables. By default, all.")
    List<String> names = new ArrayList<>();

    List<Table> tables(TableStore store) {
      return names.isEmpty()
          ? store.tables()
          : names.stream().distinct().map(store::table).toList();
    }
  }

  private abstract static class Making extends OnOne {
    @Option(names = "--set", paramLabel = "SETTING=VALUE", description = "Changes a default.")
    Map<String, String> changes = new LinkedHashMap<>();

    TableSettings settings() {
      return changed(TableSettings.defaults(), changes);
    }
  }

  @Command(name = "create", description = "Makes a sparse table.")
  static final class Create extends Making {
    @Option(names = "--width", paramLabel = "N", required = true, description = "Weights a row.")
    private int width;

    @Override
    void run() {
      where.fill(store -> store.sparse(name, width, settings()));
    }
  }

  @Command(name = "create-dense", description = "Makes a dense table.")
  static final class CreateDense extends Making {
    @Parameters(
        index = "1..*",
        arity = "1..*",
        paramLabel = "NAME=F.npy",
        description = "Its values.")
    private Map<String, Path> files = new LinkedHashMap<>();

    @Option(
        names = "--optimizer",
        paramLabel = "RULE",
        description = "sgd, the default, adagrad or adam.")
    private String rule = "sgd";

    @Option(names = "--learning-rate", paramLabel = "R", description = "By default, 0.001.")
    private float rate = 1e-3f;

    @Option(names = "--momentum", paramLabel = "M", description = "For sgd. By default, 0.")
    private float momentum;

    @Override
    void run() {
      Map<TableSpec.Part, float[]> parts = new LinkedHashMap<>();
      files.forEach(
          (value, file) -> {
            float[] floats = Npy.read(file).toFloatArray();
            parts.put(new TableSpec.Part(value, floats.length), floats);
          });
      var spec = new TableSpec.Dense(name, List.copyOf(parts.keySet()), optimizer(), settings());
      float[] initial = new float[spec.size()];
      parts.values().forEach(FloatBuffer.wrap(initial)::put);
      where.fill(store -> store.dense(spec, initial));
    }

    private Optimizer optimizer() {
      if (momentum != 0 && !rule.equals("sgd")) {
        throw new IngotException("only sgd takes --momentum");
      }
      return switch (rule) {
        case "sgd" -> Optimizer.sgd(rate, momentum);
        case "adagrad" -> Optimizer.adaGrad(rate);
        case "adam" -> Optimizer.adam(rate);
        default ->
            throw new IngotException("an optimiser is sgd, adagrad or adam, but not " + rule);
      };
    }
  }

  @Command(name = "configure", description = "Changes settings.")
  static final class Configure extends OnOne {
    @Parameters(
        index = "1..*",
        arity = "1..*",
        paramLabel = "SETTING=VALUE",
        description = "The changes.")
    private Map<String, String> changes = new LinkedHashMap<>();

    @Override
    void run() {
      where.change(
          store ->
              store.table(name).configure(changed(store.table(name).spec().settings(), changes)));
    }
  }

  @Command(name = "statistics", description = "Tells what tables hold.")
  static final class Stats extends OnSome {
    @Override
    void run() {
      where.read(
          store -> tables(store).stream().map(TableText::statistics).forEach(out()::println));
    }
  }

  @Command(name = "dump", description = "Prints every row of a sparse table, with all its fields.")
  static final class Dump extends OnOne {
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
  static final class Pull extends OnOne {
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

  @Command(name = "push", description = "Pushes gradients.")
  static final class PushFile extends OnOne {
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

  @Command(name = "save", description = "Saves all rows, a delta or a cache.")
  static final class Save extends Operation {
    @Mixin private SelectionFlags flags;

    @Override
    void run() {
      Selection selection = flags.selection();
      Consumer<TableStore> save =
          store -> out().println("wrote " + store.save(flags.path(), selection));
      if (selection.mode() == Selection.Mode.DELTA) {
        where.change(save);
      } else {
        where.read(save);
      }
    }
  }

  @Command(name = "load", description = "Loads a save, or the tables of a checkpoint.")
  static final class Load extends Operation {
    @Mixin private SelectionFlags flags;

    @Override
    void run() {
      where.fill(
          store ->
              StoreFlags.load(store, flags.path(), flags.selection())
                  .forEach(table -> out().println("loaded " + table.name())));
    }
  }

  @Command(name = "shrink", description = "Ages rows by a day, and drops the cold ones.")
  static final class Shrink extends OnSome {
    @Option(
        names = "--decay",
        paramLabel = "NAME",
        split = ",",
        description = "Dense values to decay.")
    private List<String> values = new ArrayList<>();

    @Override
    void run() {
      if (!values.isEmpty() && names.size() != 1) {
        throw new IngotException("--decay needs the name of one dense table");
      }
      where.change(store -> tables(store).forEach(table -> shrink(store, table)));
    }

    private void shrink(TableStore store, Table table) {
      if (!values.isEmpty()) {
        store.dense(table.name()).shrink(values);
      } else if (table instanceof SparseTable sparse) {
        out().println(table.name() + ": dropped " + sparse.shrink() + " rows");
      } else {
        out().println(table.name() + ": is dense, and stays as it is without --decay");
      }
    }
  }

  @Command(
      name = "cache-threshold",
      description = "Prints the show that the rows of a cache exceed.")
  static final class Threshold extends OnOne {
    @Override
    void run() {
      where.read(store -> out().println(store.sparse(name).cacheThreshold()));
    }
  }

  @Command(name = "copy", description = "Copies a table into another, which is made if need be.")
  static final class Copy extends OnOne {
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
  static final class Clear extends OnSome {
    @Override
    void run() {
      where.change(store -> tables(store).forEach(Table::clear));
    }
  }

  /** A file's confirmed state is a second file beside it. */
  private static Path confirmed(Path file) {
    return Path.of(file + ".confirmed" + Selection.EXTENSION);
  }

  @Command(name = "confirm", description = "Keeps all updates so far.")
  static final class Confirm extends Operation {
    @Override
    void run() {
      where.read(
          store ->
              where
                  .file()
                  .ifPresentOrElse(
                      file -> store.save(confirmed(file), Selection.all()), store::confirm));
    }
  }

  @Command(name = "revert", description = "Undoes all updates since the last confirm.")
  static final class Revert extends Operation {
    @Override
    void run() {
      where.change(
          store -> where.file().ifPresentOrElse(file -> revert(store, file), store::revert));
    }

    private static void revert(TableStore store, Path file) {
      if (!Files.exists(confirmed(file))) {
        throw new IngotException(file + ": has never been confirmed");
      }
      store.tables().forEach(Table::clear);
      store.load(confirmed(file), Selection.all());
    }
  }

  private abstract static class Mail extends Operation {
    @Parameters(index = "0", paramLabel = "WORKER", description = "The number of the receiver.")
    int worker;

    @Parameters(index = "1", paramLabel = "TYPE", description = "The type of the message.")
    String type;
  }

  @Command(name = "send", description = "Leaves a message for a worker.")
  static final class Send extends Mail {
    @Parameters(index = "2", paramLabel = "TEXT", description = "The message.")
    private String text;

    @Option(names = "--sender", paramLabel = "WORKER", description = "The sender. By default, -1.")
    private int sender = -1;

    @Override
    void run() {
      where.onServers("send", store -> store.send(worker, Message.of(sender, type, text)));
    }
  }

  @Command(
      name = "receive",
      description = "Prints the sender and the text of a worker's next message.")
  static final class Receive extends Mail {
    @Option(names = "--timeout", paramLabel = "S", description = "Seconds to wait. By default, 0.")
    private int seconds;

    @Override
    void run() {
      where.onServers(
          "receive",
          store ->
              store
                  .receive(worker, type, Duration.ofSeconds(seconds))
                  .ifPresent(message -> out().println(message.sender() + "\t" + message.text())));
    }
  }

  @Command(name = "stop", description = "Stops all servers. What has not been saved is lost.")
  static final class Stop extends Operation {
    @Override
    void run() {
      where.onServers("stop", TableStore::stopServers);
    }
  }
}
