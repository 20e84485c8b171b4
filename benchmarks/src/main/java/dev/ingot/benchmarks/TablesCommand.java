package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.ResidentMemory;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "tables",
    description = "Pulls random keys from an embedded table, and from a ConcurrentHashMap.")
final class TablesCommand implements Callable<Integer> {
  private static final int WIDTH = 8;
  private static final int BATCH = 1024;
  private static final int BATCHES_PER_ROUND = 1000;
  private static final int WARM_UP_ROUNDS = 2;
  private static final int ROUNDS = 7;

  @Spec private CommandSpec spec;

  @Option(names = "--keys", paramLabel = "N", description = "By default, 50 million.")
  private int keys = 50_000_000;

  @Override
  public Integer call() throws IOException {
    if (keys < 1) {
      throw new IngotException("--keys must be above zero, but is " + keys);
    }
    try (TableStore store = TableStore.embedded()) {
      long before = ResidentMemory.bytes();
      SparseTable table = fill(store);
      print(
          "resident bytes a key: %.1f, and %.1f at the peak",
          (double) (ResidentMemory.bytes() - before) / keys,
          (double) (ResidentMemory.peakBytes() - before) / keys);
      Map<Long, float[]> map = copy(table);
      print("both hold %d keys", keys);
      return compare(
          (batch, values) -> table.pull(batch, batch.length, false, values),
          (batch, values) -> pull(map, batch, values));
    }
  }

  private SparseTable fill(TableStore store) {
    SparseTable table =
        store.sparse(
            "rows", WIDTH, TableSettings.defaults().with(TableSetting.EMBEDX_THRESHOLD, 0));
    Push push = new Push(WIDTH, 1);
    float[] gradient = new float[WIDTH];
    for (long from = 0; from < keys; from += BATCH) {
      push.clear(1);
      for (long i = from; i < Math.min(from + BATCH, keys); i++) {
        push.add(key(i), 0, gradient);
      }
      table.push(push);
    }
    return table;
  }

  /** The map never resizes, and a key's objects lie side by side, which is its best case. */
  private Map<Long, float[]> copy(SparseTable table) {
    Map<Long, float[]> map = new ConcurrentHashMap<>(keys);
    long[] batch = new long[BATCH];
    float[] values = new float[BATCH * WIDTH];
    for (long from = 0; from < keys; from += BATCH) {
      long first = from;
      Arrays.setAll(batch, i -> key(first + i));
      table.pull(batch, BATCH, false, values);
      for (int i = 0; i < Math.min(BATCH, keys - from); i++) {
        map.put(batch[i], Arrays.copyOfRange(values, i * WIDTH, (i + 1) * WIDTH));
      }
    }
    return map;
  }

  private static void pull(Map<Long, float[]> map, long[] batch, float[] values) {
    for (int i = 0; i < batch.length; i++) {
      float[] row = map.get(batch[i]);
      if (row == null) {
        Arrays.fill(values, i * WIDTH, (i + 1) * WIDTH, 0);
      } else {
        System.arraycopy(row, 0, values, i * WIDTH, WIDTH);
      }
    }
  }

  private int compare(BiConsumer<long[], float[]> table, BiConsumer<long[], float[]> map) {
    SplittableRandom random = new SplittableRandom(0);
    long[][] batches = new long[BATCHES_PER_ROUND][BATCH];
    float[] ofTable = new float[BATCH * WIDTH];
    float[] ofMap = new float[BATCH * WIDTH];
    List<Double> ratios = new ArrayList<>();
    for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      for (long[] batch : batches) {
        Arrays.setAll(batch, i -> key(random.nextInt(keys)));
      }
      double tableNanos = nanosPerKey(table, batches, ofTable);
      double mapNanos = nanosPerKey(map, batches, ofMap);
      if (!Arrays.equals(ofTable, ofMap)) {
        print("the rows differ");
        return Main.MISMATCH;
      }
      if (round >= 0) {
        print("ns a key: table %.1f, ConcurrentHashMap %.1f", tableNanos, mapNanos);
        ratios.add(mapNanos / tableNanos);
      }
    }
    Series.Spread ratio = Series.Spread.of(ratios);
    print("ratio %.2f (%.2f to %.2f)", ratio.median(), ratio.least(), ratio.most());
    return Main.SUCCESS;
  }

  private static double nanosPerKey(
      BiConsumer<long[], float[]> pull, long[][] batches, float[] values) {
    long start = System.nanoTime();
    for (long[] batch : batches) {
      pull.accept(batch, values);
    }
    return (double) (System.nanoTime() - start) / (BATCHES_PER_ROUND * BATCH);
  }

  /** Distinct keys over the whole unsigned range, as hashes of features are. */
  private static long key(long index) {
    long bits = (index + 1) * 0xd1342543de82ef95L;
    return (bits ^ (bits >>> 29)) * 0xaf251af3b0f025b5L;
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void print(String format, Object... arguments) {
    spec.commandLine().getOut().println(String.format(Locale.ROOT, format, arguments));
  }
}
