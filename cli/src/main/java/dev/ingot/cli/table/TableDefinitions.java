package dev.ingot.cli.table;

import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import java.nio.FloatBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The operations of {@code ingot table} that make tables and change their settings. */
final class TableDefinitions {
  private TableDefinitions() {}

  private abstract static class Making extends TableOperation.OnOne {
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
  static final class Configure extends TableOperation.OnOne {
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

  private static TableSettings changed(TableSettings settings, Map<String, String> changes) {
    TableSettings result = settings;
    for (var change : changes.entrySet()) {
      result = result.with(TableSetting.named(change.getKey()), change.getValue());
    }
    return result;
  }
}
