package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStore;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Threads that push to the same rows and values until they are told to stop. None may fail. */
public final class Load {
  public static final int KEYS = 100;
  private static final int FLOATS = 100_000;

  public final SparseTable rows;
  public final AtomicInteger acknowledged = new AtomicInteger();
  private final DenseTable values;
  private final AtomicBoolean done = new AtomicBoolean();
  private final List<CompletableFuture<Void>> threads;

  public Load(TableStore store) {
    rows = store.sparse("failover", 2);
    List<TableSpec.Part> parts = List.of(new TableSpec.Part("w", FLOATS));
    values =
        store.dense(
            new TableSpec.Dense("counts", parts, Optimizer.sgd(1, 0), TableSettings.defaults()),
            new float[FLOATS]);
    threads = IntStream.range(0, 4).mapToObj(i -> onNewThread(this::push)).toList();
  }

  public static CompletableFuture<Void> onNewThread(Runnable work) {
    return CompletableFuture.runAsync(work, task -> new Thread(task).start());
  }

  /** Returns a push that adds one show to each of the keys. */
  public static Push showOf(LongStream keys) {
    Push push = new Push(2, 1);
    keys.forEach(key -> push.add(key, 1, 0, 0));
    return push;
  }

  public static List<Float> shows(SparseTable table) {
    List<Float> shows = new ArrayList<>();
    table.forEach(row -> shows.add(row.show()));
    return shows;
  }

  private void push() {
    Push push = showOf(LongStream.range(0, KEYS));
    float[] gradients = new float[FLOATS];
    Arrays.fill(gradients, -1);
    while (!done.get()) {
      rows.push(push);
      values.pushGradients(gradients, 1);
      acknowledged.incrementAndGet();
    }
  }

  public void goOnFor(int pushes) throws InterruptedException {
    int goal = acknowledged.get() + pushes;
    LocalServers.await(
        () -> acknowledged.get() >= goal || threads.stream().anyMatch(CompletableFuture::isDone));
    threads.forEach(thread -> thread.getNow(null));
  }

  public void stopAndCheck() {
    done.set(true);
    threads.forEach(CompletableFuture::join);
    assertThat(shows(rows)).hasSize(KEYS).containsOnly((float) acknowledged.get());
    float[] counts = values.pull();
    assertThat(IntStream.range(0, FLOATS).mapToObj(i -> counts[i]).distinct())
        .containsExactly((float) acknowledged.get());
  }
}
