package dev.ingot.executor.train.update;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.runtime.table.DenseState;
import dev.ingot.runtime.table.DenseTable;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The trained parameters as one flat array, with their optimiser. Threads read the array without
 * locks.
 */
public sealed interface ParameterStore extends AutoCloseable {
  /** Returns the array from which one thread reads the parameters. */
  float[] view();

  /** Brings a {@link #view} up to date. */
  void refresh(float[] view);

  void descend(float[] gradients, int examples);

  /**
   * Replaces the values, and takes the optimiser's state from a checkpoint, or else starts it
   * afresh.
   */
  void restore(float[] values, Optional<Checkpoint> state);

  /** Returns what a checkpoint needs. Nothing may descend until that is written. */
  Snapshot snapshot();

  @Override
  void close();

  /** The values, and the optimiser's state after so many steps. */
  @SuppressWarnings("ArrayRecordComponent") // A copy would double the memory.
  record Snapshot(float[] values, long steps, OptimizerState state) {}

  /** Parameters in this process. */
  final class Local implements ParameterStore {
    private final float[] values;
    private final OptimizerState state;
    private final AtomicLong steps = new AtomicLong();

    public Local(float[] values, OptimizerState state) {
      this.values = values;
      this.state = state;
    }

    @Override
    public float[] view() {
      return values;
    }

    @Override
    public void refresh(float[] view) {}

    @Override
    public void descend(float[] gradients, int examples) {
      state.update(steps.incrementAndGet(), values, gradients);
    }

    @Override
    public void restore(float[] restored, Optional<Checkpoint> from) {
      System.arraycopy(restored, 0, values, 0, values.length);
      if (from.isPresent()) {
        from.get().readOptimizer(state::read);
        steps.set(from.get().manifest().steps());
      }
    }

    @Override
    public Snapshot snapshot() {
      return new Snapshot(values, steps.get(), state);
    }

    @Override
    public void close() {
      state.close();
    }
  }

  /** Parameters in a dense table, which servers update. */
  record Served(DenseTable table) implements ParameterStore {
    @Override
    public float[] view() {
      return new float[table.spec().size()];
    }

    @Override
    public void refresh(float[] view) {
      table.pull(view);
    }

    @Override
    public void descend(float[] gradients, int examples) {
      table.pushGradients(gradients, examples);
    }

    @Override
    public void restore(float[] values, Optional<Checkpoint> from) {
      float[][] arrays = new float[table.spec().optimizer().stateArrays()][values.length];
      from.ifPresent(checkpoint -> checkpoint.readOptimizer(stateIn(arrays)::read));
      table.restore(
          new DenseState(
              values, arrays, from.map(checkpoint -> checkpoint.manifest().steps()).orElse(0L)));
    }

    @Override
    public Snapshot snapshot() {
      DenseState now = table.state();
      return new Snapshot(now.values(), now.steps(), stateIn(now.optimizerState()));
    }

    @Override
    public void close() {}

    private OptimizerState stateIn(float[][] arrays) {
      return new OptimizerState.OnHeap(table.spec().optimizer(), arrays);
    }
  }
}
