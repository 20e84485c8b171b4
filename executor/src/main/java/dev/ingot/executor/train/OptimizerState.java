package dev.ingot.executor.train;

import dev.ingot.runtime.table.Optimizer;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.TensorStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** An optimiser with its state for some floats, wherever that lies. Any thread may update. */
sealed interface OptimizerState extends AutoCloseable
    permits OptimizerState.OnHeap, OffloadedState {
  /** Moves all {@code values} against their gradients. Steps count from 1. */
  void update(long step, float[] values, float[] gradients);

  /** Writes each array of the state in turn, as little-endian floats. */
  void write(OutputStream out) throws IOException;

  /** Replaces the state with what {@link #write} has written. */
  void read(InputStream in) throws IOException;

  @Override
  void close();

  /** State in arrays, which threads share without locks. */
  final class OnHeap implements OptimizerState {
    private final Optimizer optimizer;
    private final float[][] arrays;

    OnHeap(Optimizer optimizer, float[][] arrays) {
      this.optimizer = optimizer;
      this.arrays = arrays;
    }

    @Override
    public void update(long step, float[] values, float[] gradients) {
      optimizer.update(step, values, gradients, arrays, 0, values.length);
    }

    @Override
    public void write(OutputStream out) throws IOException {
      for (float[] array : arrays) {
        new TensorStream(Tensor.of(array, array.length)).transferTo(out);
      }
    }

    @Override
    public void read(InputStream in) throws IOException {
      for (float[] array : arrays) {
        TensorStream.fill(Tensor.of(array, array.length), in);
      }
    }

    @Override
    public void close() {}
  }
}
