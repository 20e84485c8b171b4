package dev.ingot.executor.train.update;

import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.TensorStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.function.Consumer;

/**
 * An optimiser's state that is cut into chunks, which pass through a few buffers. The buffers are
 * shared, so one thread updates at a time.
 */
public final class OffloadedState implements OptimizerState {
  /** The floats of each array in a chunk: enough for a disk's full speed. */
  public static final int CHUNK = 1 << 20;

  /** The floats that are updated at once, which stay in the cache meanwhile. */
  private static final int PIECE = 1 << 13;

  private final Optimizer optimizer;
  private final int size;
  private final int chunk;
  private final ChunkRing ring;
  private final float[] someValues = new float[PIECE];
  private final float[] someGradients = new float[PIECE];
  private final float[][] someState;

  /** Takes chunks of {@code chunk} floats for each array, of {@code size} floats in all. */
  public OffloadedState(
      Optimizer optimizer,
      int size,
      int chunk,
      OptimizerOffload settings,
      Consumer<String> notices) {
    this.optimizer = optimizer;
    this.size = size;
    this.chunk = Math.min(chunk, size);
    this.someState = new float[optimizer.stateArrays()][PIECE];
    this.ring =
        new ChunkRing(
            (size - 1) / this.chunk + 1,
            (long) this.chunk * someState.length * Float.BYTES,
            settings,
            notices);
  }

  @Override
  public synchronized void update(long step, float[] values, float[] gradients) {
    for (int index = 0; index < ring.chunks(); index++) {
      FloatBuffer state = ring.take(index).asFloatBuffer();
      for (int at = 0; at < length(index); at += PIECE) {
        int start = index * chunk + at;
        int count = Math.min(PIECE, length(index) - at);
        System.arraycopy(values, start, someValues, 0, count);
        System.arraycopy(gradients, start, someGradients, 0, count);
        for (int array = 0; array < someState.length; array++) {
          state.get(array * chunk + at, someState[array], 0, count);
        }
        optimizer.update(step, someValues, someGradients, someState, 0, count);
        for (int array = 0; array < someState.length; array++) {
          state.put(array * chunk + at, someState[array], 0, count);
        }
        System.arraycopy(someValues, 0, values, start, count);
      }
      ring.release(index, true);
    }
  }

  @Override
  public synchronized void write(OutputStream out) throws IOException {
    for (int array = 0; array < someState.length; array++) {
      for (int index = 0; index < ring.chunks(); index++) {
        new TensorStream(take(index, array)).transferTo(out);
        ring.release(index, false);
      }
    }
  }

  @Override
  public synchronized void read(InputStream in) throws IOException {
    for (int array = 0; array < someState.length; array++) {
      for (int index = 0; index < ring.chunks(); index++) {
        TensorStream.fill(take(index, array), in);
        ring.release(index, true);
      }
    }
  }

  @Override
  public synchronized void close() {
    ring.close();
  }

  private Tensor take(int index, int array) {
    ByteBuffer bytes =
        ring.take(index).slice(array * chunk * Float.BYTES, length(index) * Float.BYTES);
    return Tensor.wrap(ElementType.F32, bytes.order(ByteOrder.LITTLE_ENDIAN), length(index));
  }

  private int length(int index) {
    return Math.min(chunk, size - index * chunk);
  }
}
