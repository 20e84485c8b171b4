package dev.ingot.executor.feed;

import java.util.Random;
import org.jspecify.annotations.Nullable;

/**
 * Cuts examples into new batches, in a random order within a window that runs across files. One
 * window fills while the last one drains, so reading never holds up computing. Bad lines are left
 * to the caller.
 */
public final class ShuffleWindow implements BatchSink {
  /**
   * When a window is full.
   *
   * @param values about how many values its examples have, beyond which it takes no further batch
   */
  public record WindowLimit(int rows, long values) {}

  private final WindowLimit capacity;
  private final int batchSize;
  private final Random random;
  private final BatchSink next;
  private @Nullable Buffers buffers;

  /**
   * The examples that have come and have not gone, and the bytes of the disk that they stand for.
   */
  private long heldRows;

  private long heldBytes;

  /** Takes a {@link Random}, since its numbers are the same in every JDK. */
  public ShuffleWindow(WindowLimit capacity, int batchSize, Random random, BatchSink next) {
    this.capacity = capacity;
    this.batchSize = batchSize;
    this.random = random;
    this.next = next;
  }

  @Override
  public void accept(Batch batch) {
    // Files may differ in a size that the graph leaves open, and their examples cannot be mixed.
    if (buffers != null && !buffers.leaving.fields().equals(batch.fields())) {
      flush();
    }
    if (buffers == null) {
      buffers = new Buffers(batch);
    }
    heldRows += batch.size();
    heldBytes += batch.bytes();
    buffers.take(batch);
  }

  @Override
  public void finish() {
    flush();
    next.finish();
  }

  private void flush() {
    if (buffers != null) {
      buffers.turnOver();
      buffers.drain(Integer.MAX_VALUE);
      buffers.emit();
      buffers = null;
    }
  }

  /** The two windows and the batch that is being made, for examples of one shape. */
  private final class Buffers {
    private final Batch leaving;
    private Batch filling;
    private Batch draining;
    private long fillingValues;
    private int[] order = {};
    private int drained;

    Buffers(Batch like) {
      this.leaving = like.empty();
      this.filling = like.empty();
      this.draining = like.empty();
    }

    void take(Batch batch) {
      for (int example = 0; example < batch.size(); example++) {
        filling.add(batch, example);
        drain(1);
        if (filling.size() == capacity.rows()) {
          turnOver();
        }
      }
      fillingValues += batch.weight();
      if (fillingValues >= capacity.values()) {
        turnOver();
      }
    }

    /** Lets the full window take the place of the drained one, shuffled as by Fisher and Yates. */
    void turnOver() {
      drain(Integer.MAX_VALUE);
      Batch spent = draining;
      draining = filling;
      filling = spent;
      filling.clear();
      fillingValues = 0;
      drained = 0;
      order = new int[draining.size()];
      for (int i = 0; i < order.length; i++) {
        int other = random.nextInt(i + 1);
        order[i] = order[other];
        order[other] = i;
      }
    }

    void drain(int most) {
      for (int i = 0; i < most && drained < order.length; i++) {
        leaving.add(draining, order[drained++]);
        if (leaving.size() == batchSize) {
          emit();
        }
      }
    }

    void emit() {
      if (leaving.size() > 0) {
        leaving.setBytes(Math.round((double) heldBytes * leaving.size() / (double) heldRows));
        heldBytes -= leaving.bytes();
        heldRows -= leaving.size();
        next.accept(leaving);
        leaving.clear();
      }
    }
  }
}
