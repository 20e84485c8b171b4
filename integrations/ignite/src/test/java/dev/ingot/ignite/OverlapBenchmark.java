package dev.ingot.ignite;

import dev.ingot.executor.Job;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.JobOptions;
import dev.ingot.executor.Summary;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.Table;
import dev.ingot.runtime.table.TableStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/**
 * Trains a job against two servers whose replies are 1 ms late, with overlap and without in turn.
 * It prints the examples a second, and the shows that the tables have counted. The arguments are a
 * job file without a {@code servers} block, beside which it writes, and the number of rounds.
 */
final class OverlapBenchmark {
  private OverlapBenchmark() {}

  public static void main(String[] args) throws IOException {
    Path given = Path.of(args[0]);
    LocalServers cluster = LocalServers.shared();
    Duration delay = Duration.ofMillis(1);
    try (DelayingProxy first = new DelayingProxy(cluster.addresses.get(0), delay);
        DelayingProxy second = new DelayingProxy(cluster.addresses.get(1), delay);
        TableStore store = TableStore.connect(cluster.all())) {
      for (int run = 0; run < 2 * Integer.parseInt(args[1]); run++) {
        boolean overlap = run % 2 == 0;
        String prefix = "overlap-" + UUID.randomUUID();
        String text =
            Files.readString(given)
                    .replaceFirst("model_prefix: *\\S+", "model_prefix: '" + prefix + "'")
                + "\nservers { address: '%s' address: '%s' overlap: %s }"
                    .formatted(first.address(), second.address(), overlap);
        store.tables().forEach(Table::clear);
        double rate =
            examplesPerSecond(Files.writeString(given.resolveSibling("overlap.conf"), text));
        System.out.printf(
            "overlap %-5s %,8.0f examples/s %,12.0f shows%n", overlap, rate, shows(store));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private static double examplesPerSecond(Path job) {
    List<Summary> epochs =
        Job.parse(job, JobOptions.defaults().withListener(new JobListener() {})).run();
    return epochs.stream().mapToDouble(Summary::examples).sum()
        / epochs.stream().mapToDouble(epoch -> epoch.elapsed().toNanos() / 1e9).sum();
  }

  private static double shows(TableStore store) {
    return store.tables().stream()
        .mapToDouble(table -> table instanceof SparseTable rows ? rows.statistics().shows() : 0)
        .sum();
  }
}
