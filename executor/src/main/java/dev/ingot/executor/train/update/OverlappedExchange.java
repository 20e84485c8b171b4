package dev.ingot.executor.train.update;

import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.BatchSink;
import dev.ingot.ir.list.Lists;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.RowRule;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.row.KeySet;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Pulls for the next batch, and pushes for the last, while a thread computes. Each table has a
 * queue of requests, which go out in order beside those of the other tables. So a step sees all the
 * thread's pushes but that of the step before it, and one thread gives the same bits each time.
 */
public final class OverlappedExchange implements Exchange {
  private final ParameterStore parameterStore;
  private final Map<SparseTable, List<String>> keyInputs;
  private final Executor threads;
  private final RequestQueue dense = new RequestQueue();
  private final Map<SparseTable, RequestQueue> sparse = new HashMap<>();

  /** What was pulled for the running step. */
  private @Nullable PrefetchedStep current;

  private record PrefetchedStep(
      Batch batch, CompletableFuture<float[]> parameters, Map<SparseTable, PulledRows> rows) {}

  /** The rows of some keys, each after its two CVM features. */
  private record PulledRows(KeySet keys, CompletableFuture<float[]> values) {}

  /** Takes, for each table that the step reads, the inputs that have its keys. */
  public OverlappedExchange(
      ParameterStore parameterStore, Map<SparseTable, List<String>> keyInputs, Executor threads) {
    this.parameterStore = parameterStore;
    this.keyInputs = keyInputs;
    this.threads = threads;
    keyInputs.keySet().forEach(table -> sparse.put(table, new RequestQueue()));
  }

  @Override
  public void run(Consumer<BatchSink> batches, BatchSink steps) {
    List<RequestQueue> queues = Lists.concat(List.of(dense), List.copyOf(sparse.values()));
    try {
      batches.accept(new Lookahead(steps));
    } finally {
      current = null;
      queues.forEach(queue -> queue.last.handle((result, failure) -> true).join());
    }
    queues.forEach(queue -> await(queue.last));
  }

  @Override
  public void refresh(float[] view) {
    System.arraycopy(await(Objects.requireNonNull(current).parameters()), 0, view, 0, view.length);
  }

  @Override
  public void descend(float[] gradients, int examples) {
    float[] copy = gradients.clone();
    dense.run(() -> parameterStore.descend(copy, examples));
  }

  @Override
  public void pull(SparseTable table, long[] keys, int count, boolean cvm, float[] values) {
    PulledRows rows = Objects.requireNonNull(Objects.requireNonNull(current).rows().get(table));
    float[] pulled = await(rows.values());
    int stride = RowRule.CVM_FEATURES + table.width();
    int wanted = cvm ? stride : table.width();
    for (int i = 0; i < count; i++) {
      // The keys are among those that were pulled, so adding one only looks its number up.
      int end = (rows.keys().add(keys[i]) + 1) * stride;
      System.arraycopy(pulled, end - wanted, values, i * wanted, wanted);
    }
  }

  @Override
  public void push(SparseTable table, Push push) {
    Push copy = push.copy();
    Objects.requireNonNull(sparse.get(table)).run(() -> table.push(copy));
  }

  private PrefetchedStep prefetch(Batch batch) {
    Map<String, Tensor> tensors = batch.tensors();
    Map<SparseTable, PulledRows> rows = new HashMap<>();
    sparse.forEach((table, queue) -> rows.put(table, prefetch(table, queue, tensors)));
    return new PrefetchedStep(batch, dense.supply(this::pullParameters), rows);
  }

  private PulledRows prefetch(SparseTable table, RequestQueue queue, Map<String, Tensor> tensors) {
    KeySet distinct = new KeySet();
    for (String input : Objects.requireNonNull(keyInputs.get(table))) {
      Tensor ids = Objects.requireNonNull(tensors.get(input));
      for (int i = 0; i < ids.elementCount(); i++) {
        distinct.add(ids.getLong(i));
      }
    }
    long[] keys = Arrays.copyOf(distinct.keys(), distinct.size());
    return new PulledRows(distinct, queue.supply(() -> table.pull(keys, /* cvm= */ true)));
  }

  private float[] pullParameters() {
    float[] view = parameterStore.view();
    parameterStore.refresh(view);
    return view;
  }

  private static <T> T await(CompletableFuture<T> request) {
    try {
      return request.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof IngotException failure ? failure : e;
    }
  }

  /** Holds each batch back until the pulls of the next one are under way. */
  private final class Lookahead implements BatchSink {
    private final BatchSink steps;

    Lookahead(BatchSink steps) {
      this.steps = steps;
    }

    @Override
    public void accept(Batch batch) {
      PrefetchedStep next = prefetch(batch.copy());
      stepIfDue();
      current = next;
    }

    @Override
    public void finish() {
      stepIfDue();
      steps.finish();
    }

    private void stepIfDue() {
      if (current != null) {
        steps.accept(current.batch());
      }
    }
  }

  /**
   * Requests in order. One that fails takes all later ones with it, so the next pull tells of it.
   */
  private final class RequestQueue {
    private CompletableFuture<?> last = CompletableFuture.completedFuture(true);

    <T> CompletableFuture<T> supply(Supplier<T> request) {
      CompletableFuture<T> next = last.thenApplyAsync(before -> request.get(), threads);
      last = next;
      return next;
    }

    void run(Runnable request) {
      last = last.thenRunAsync(request, threads);
    }
  }
}
