package dev.ingot.executor.train.update;

import dev.ingot.runtime.table.Optimizer;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.TensorStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.stream.Stream;

/** An optimiser with its state for some floats, wherever that lies. Any thread may update. */
public sealed interface OptimizerState extends AutoCloseable
    permits OptimizerState.OnHeap, OffloadedState {
  /** Moves all {@code values} against their gradients. Steps count from 1. */
  void update(long step, float[] values, float[] gradients);

  /** Writes each array of the state in turn, as little-endian floats. */
  void write(OutputStream out) throws IOException;

  /** Replaces the state with what {@link #write} has written. */
  void read(InputStream in) throws IOException;

  @Override
  void close();

  /**
   * State in arrays. Reads take no lock, and an update locks one block of 4,096 parameters at a
   * time. A step divides by a sum of squares, and would be enormous if a race had lost a gradient
   * from that sum.
   */
  final class OnHeap implements OptimizerState {
    private static final int BLOCK = 1 << 12;

    private final Optimizer optimizer;
    private final float[][] arrays;
    private final Object[] locks = Stream.generate(Object::new).limit(64).toArray();

    public OnHeap(Optimizer optimizer, float[][] arrays) {
      this.optimizer = optimizer;
      this.arrays = arrays;
    }

    @Override
    public void update(long step, float[] values, float[] gradients) {
      for (int start = 0, end; start < values.length; start = end) {
        end = start + Math.min(BLOCK, values.length - start);
        synchronized (locks[start / BLOCK % locks.length]) {
          optimizer.update(step, values, gradients, arrays, start, end);
        }
      }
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
