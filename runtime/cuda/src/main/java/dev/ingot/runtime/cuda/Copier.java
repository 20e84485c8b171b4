package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.runtime.cuda.driver.Transfer;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import org.jspecify.annotations.Nullable;

/** Copies what outlives a call to, from and within the GPU, for any thread, and waits for it. */
final class Copier implements AutoCloseable {
  private static final int STAGING_BYTES = 4 << 20;

  private final Gpu gpu;
  private @Nullable GpuQueue queue;
  private @Nullable PinnedMemory staging;

  /**
   * How a tensor lies on the GPU: as so many rows of equal size, each {@code pitch} bytes after the
   * last.
   */
  record PitchedRows(DeviceMemory memory, int count, long pitch) {
    static PitchedRows dense(DeviceMemory memory) {
      return new PitchedRows(memory, 1, 0);
    }
  }

  Copier(Gpu gpu) {
    this.gpu = gpu;
  }

  void upload(Tensor plain, PitchedRows target) {
    transfer(plain, target, /* upward= */ true);
  }

  Tensor download(PitchedRows source, ElementType type, long[] shape) {
    Tensor plain = Tensor.zeros(type, shape);
    transfer(plain, source, /* upward= */ false);
    return plain;
  }

  /** Copies the first {@code bytes} of each row. */
  synchronized void move(PitchedRows from, PitchedRows to, long bytes) {
    gpu.borrowThread(
        () -> {
          for (int row = 0; row < from.count(); row++) {
            queue().copy(from.memory(), row * from.pitch(), to.memory(), row * to.pitch(), bytes);
          }
          queue().await();
        });
  }

  @Override
  public synchronized void close() {
    if (queue != null) {
      queue.close();
    }
    if (staging != null) {
      staging.close();
    }
  }

  private synchronized void transfer(Tensor plain, PitchedRows rows, boolean upward) {
    if (plain.elementCount() == 0) {
      return;
    }
    int width = plain.elementType().bytes();
    int length = plain.elementCount() / rows.count();
    gpu.borrowThread(
        () -> {
          for (int done = 0; done < plain.elementCount(); ) {
            int count = Math.min(length - done % length, STAGING_BYTES / width);
            long offset = done / length * rows.pitch() + (long) (done % length) * width;
            transferPiece(plain.range(done, count), rows.memory(), offset, upward);
            done += count;
          }
        });
  }

  private void transferPiece(Tensor piece, DeviceMemory memory, long offset, boolean upward) {
    if (staging == null) {
      staging = new PinnedMemory(STAGING_BYTES);
    }
    Tensor staged =
        Tensor.wrap(
            piece.elementType(), staging.buffer(0, (int) piece.byteCount()), piece.elementCount());
    Transfer transfer = new Transfer(staging, 0, memory, offset, piece.byteCount());
    if (upward) {
      piece.copyTo(staged);
      queue().upload(transfer);
      queue().await();
    } else {
      queue().download(transfer);
      queue().await();
      staged.copyTo(piece);
    }
  }

  private GpuQueue queue() {
    if (queue == null) {
      queue = new GpuQueue();
    }
    return queue;
  }
}
