package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/**
 * Named values in one flat array, which an {@link Optimizer} updates where they live.
 *
 * <pre>{@code
 * DenseTable layers = store.dense(spec, initialValues);
 * layers.pull(values);
 * layers.pushGradients(gradients, batchSize);
 * }</pre>
 */
public final class DenseTable extends Table {
  /** Where a named value lies among all. */
  private record ValueExtent(int start, int size) {}

  private final DenseValues values;
  private final int size;
  private volatile TableSpec.Dense spec;

  DenseTable(TableStore store, TableSpec.Dense spec, DenseValues values) {
    super(store);
    this.spec = spec;
    this.size = spec.size();
    this.values = values;
  }

  @Override
  public TableSpec.Dense spec() {
    return spec;
  }

  @Override
  public void configure(TableSettings settings) {
    store.redefine(spec.with(settings));
    spec = spec.with(settings);
  }

  /** Returns a copy of all values, one part after another. */
  public float[] pull() {
    float[] all = new float[size];
    pull(all);
    return all;
  }

  /** Copies the values into an array of their size. */
  public void pull(float[] target) {
    checkWholeOnce();
    values.pull(checked(target));
  }

  /** Pulls in the background, after the store's earlier asynchronous operations. */
  public CompletableFuture<float[]> pullAsync() {
    return store.asyncQueue().supply(this::pull);
  }

  /** Replaces the values. The optimiser's state stays. */
  public void pushValues(float[] newValues) {
    checkWholeOnce();
    values.set(checked(newValues));
  }

  /** Pushes a copy of the values in the background. */
  public CompletableFuture<Void> pushValuesAsync(float[] newValues) {
    float[] copy = checked(newValues).clone();
    return store.asyncQueue().run(() -> pushValues(copy));
  }

  /**
   * Takes one step of the optimiser.
   *
   * @param batchSize the number of examples, which only {@code scale_datanorm} uses
   * @throws IngotException if a gradient is not finite. Nothing has been pushed then.
   */
  public void pushGradients(float[] gradients, int batchSize) {
    values.descend(spec.optimizer(), scaled(gradients, batchSize));
  }

  /** Pushes a copy of the gradients in the background. */
  public CompletableFuture<Void> pushGradientsAsync(float[] gradients, int batchSize) {
    float[] copy = scaled(gradients.clone(), batchSize);
    return store.asyncQueue().run(() -> values.descend(spec.optimizer(), copy));
  }

  private float[] scaled(float[] gradients, int batchSize) {
    checkWholeOnce();
    for (float gradient : checked(gradients)) {
      if (!Float.isFinite(gradient)) {
        throw fault("the gradient of the loss is not finite, so nothing was pushed");
      }
    }
    if (batchSize < 1) {
      throw fault("a push is for at least 1 example, but not " + batchSize);
    }
    if (!spec.settings().has(TableSetting.SCALE_DATANORM)) {
      return gradients;
    }
    float[] scaled = gradients.clone();
    double epsilon = spec.settings().number(TableSetting.SCALE_DATANORM);
    DataNorm.scale(spec.parts(), epsilon, scaled, batchSize);
    return scaled;
  }

  /** Multiplies the named values by {@code show_click_decay_rate}. */
  public void shrink(Collection<String> names) {
    float[] factors = new float[size];
    Arrays.fill(factors, 1);
    for (String name : names) {
      ValueExtent extent = extent(name);
      Arrays.fill(factors, extent.start(), extent.start() + extent.size(), (float) decay());
    }
    store.shrinkOnce(
        List.of(name()), "a shrink of " + new TreeSet<>(names), id -> values.scale(factors, id));
  }

  /**
   * Shrinks as Paddle does. Of each named value {@code X.batch_sum}, every {@code embDim}-th
   * element sums the logarithm of a {@code show}, and so gains {@code X.batch_size} times the
   * logarithm of {@code show_click_decay_rate}. All else stays as it is.
   *
   * @param embDim how many features a slot has, of which the logarithm is the first
   */
  public void shrink(Collection<String> names, int embDim) {
    if (embDim < 1 || decay() == 0) {
      throw fault("a shrink by emb_dim needs an emb_dim and a show_click_decay_rate above 0");
    }
    names.forEach(this::extent);
    List<String> sums = names.stream().filter(name -> DataNorm.sizesOf(name).isPresent()).toList();
    if (sums.isEmpty()) {
      throw fault("a shrink by emb_dim changes values named *.batch_sum, but got " + names);
    }
    float[] now = new float[size];
    values.pull(now);
    float[] amounts = new float[size];
    for (String name : sums) {
      ValueExtent sum = extent(name);
      ValueExtent sizes = extent(DataNorm.sizesOf(name).orElseThrow());
      if (sizes.size() != sum.size()) {
        throw fault(
            "%s has %d floats, but its batch_size has %d"
                .formatted(name, sum.size(), sizes.size()));
      }
      for (long i = 0; i < sum.size(); i += embDim) {
        amounts[sum.start() + (int) i] = (float) (now[sizes.start() + (int) i] * Math.log(decay()));
      }
    }
    store.shrinkOnce(
        List.of(name()),
        "a shrink of " + new TreeSet<>(sums) + " by emb_dim " + embDim,
        id -> values.add(amounts, id));
  }

  private double decay() {
    return spec.settings().number(TableSetting.SHOW_CLICK_DECAY_RATE);
  }

  private ValueExtent extent(String name) {
    int start = 0;
    for (TableSpec.Part part : spec.parts()) {
      if (part.name().equals(name)) {
        return new ValueExtent(start, part.size());
      }
      start += part.size();
    }
    throw fault(
        "has no value %s; it has %s"
            .formatted(name, spec.parts().stream().map(TableSpec.Part::name).toList()));
  }

  /** Returns a copy of the values with their optimiser's state. */
  public DenseState state() {
    checkWhole();
    return values.read();
  }

  /** Replaces the values and their optimiser's state. */
  public void restore(DenseState state) {
    checked(state.values());
    if (state.optimizerState().length != spec.optimizer().stateArrays()) {
      throw fault(
          "needs %d arrays of optimiser state, but got %d"
              .formatted(spec.optimizer().stateArrays(), state.optimizerState().length));
    }
    store.replaceContents(name(), "a restore of its values", () -> values.write(state));
  }

  @Override
  public DenseTable copyTo(TableStore target, String name) {
    DenseState state = state();
    try (BulkChange change = target.beginChange("a copy of table " + name())) {
      DenseTable copy =
          target.restore(
              new TableSpec.Dense(name, spec.parts(), spec.optimizer(), spec.settings()),
              state,
              change);
      change.finish();
      return copy;
    }
  }

  @Override
  public void clear() {
    DenseState zeros = DenseStates.initial(new float[size], spec.optimizer());
    store.replaceContents(name(), "a clear", () -> values.write(zeros));
  }

  @Override
  public void confirm() {
    store.rollback().confirm(List.of(this));
  }

  @Override
  public void revert() {
    store.rollback().revert(List.of(this));
  }

  @Override
  void confirmContents() {
    values.confirm();
  }

  @Override
  void revertContents() {

    values.revert();
  }

  private float[] checked(float[] array) {
    if (array.length != size) {
      throw fault("has %d floats, but the array has %d".formatted(size, array.length));
    }
    return array;
  }
}
