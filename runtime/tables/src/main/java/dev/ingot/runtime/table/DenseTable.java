package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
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
  private final TableStore store;
  private final DenseValues values;
  private final int size;
  private volatile TableSpec.Dense spec;

  DenseTable(TableStore store, TableSpec.Dense spec, DenseValues values) {
    this.store = store;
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
    values.pull(checked(target));
  }

  /** Pulls in the background, after the store's earlier asynchronous operations. */
  public CompletableFuture<float[]> pullAsync() {
    return store.background().supply(this::pull);
  }

  /** Replaces the values. The optimiser's state stays. */
  public void pushValues(float[] newValues) {
    values.set(checked(newValues));
  }

  /** Pushes a copy of the values in the background. */
  public CompletableFuture<Void> pushValuesAsync(float[] newValues) {
    float[] copy = checked(newValues).clone();
    return store.background().run(() -> values.set(copy));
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
    return store.background().run(() -> values.descend(spec.optimizer(), copy));
  }

  private float[] scaled(float[] gradients, int batchSize) {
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
    float epsilon = (float) (batchSize * spec.settings().number(TableSetting.SCALE_DATANORM));
    int start = 0;
    for (TableSpec.Part part : spec.parts()) {
      if (part.name().matches(".*\\.batch_(size|sum|square_sum)")) {
        float kept = part.name().endsWith(".batch_square_sum") ? epsilon : 0;
        for (int i = start; i < start + part.size(); i++) {
          scaled[i] = (scaled[i] - kept) / batchSize + kept;
        }
      }
      start += part.size();
    }
    return scaled;
  }

  /** Multiplies the named values by {@code show_click_decay_rate}. */
  public void shrink(Collection<String> names) {
    List<String> known = spec.parts().stream().map(TableSpec.Part::name).toList();
    for (String name : names) {
      if (!known.contains(name)) {
        throw fault("has no value " + name + "; it has " + known);
      }
    }
    float decay = (float) spec.settings().number(TableSetting.SHOW_CLICK_DECAY_RATE);
    for (String name : new LinkedHashSet<>(names)) {
      int index = known.indexOf(name);
      int start = spec.parts().stream().limit(index).mapToInt(TableSpec.Part::size).sum();
      values.scale(start, start + spec.parts().get(index).size(), decay);
    }
  }

  /** Returns a copy of the values with their optimiser's state. */
  public DenseState state() {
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
    values.write(state);
  }

  @Override
  public DenseTable copyTo(TableStore target, String name) {
    return target.restore(
        new TableSpec.Dense(name, spec.parts(), spec.optimizer(), spec.settings()), state());
  }

  @Override
  public void clear() {
    values.write(DenseStates.initial(new float[size], spec.optimizer()));
  }

  @Override
  public void confirm() {
    store.confirm(this, values::confirm);
  }

  @Override
  public void revert() {
    store.checkConfirmed(this);
    values.revert();
  }

  private float[] checked(float[] array) {
    if (array.length != size) {
      throw fault("has %d floats, but the array has %d".formatted(size, array.length));
    }
    return array;
  }

  private IngotException fault(String what) {
    return new IngotException("table " + name() + ": " + what);
  }
}
