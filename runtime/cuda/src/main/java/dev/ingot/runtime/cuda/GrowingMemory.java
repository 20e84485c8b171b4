package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.OutOfGpuMemoryException;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One block of memory that all plans of a stream use in turn. It grows with room to spare, so that
 * few new sizes allocate.
 *
 * @param <M> the kind of memory
 */
final class GrowingMemory<M> implements AutoCloseable {
  private static final long MAX_HEADROOM = 16 << 20;

  private final LongFunction<M> allocate;
  private final Consumer<M> free;
  private @Nullable M memory;
  private long bytes;

  GrowingMemory(LongFunction<M> allocate, Consumer<M> free) {
    this.allocate = allocate;
    this.free = free;
  }

  static long withHeadroom(long bytes) {
    return bytes + Math.min(bytes, MAX_HEADROOM);
  }

  /**
   * Returns the block, which is a new one if the old has fewer than {@code wanted} bytes.
   *
   * @param willGrow whether even the first block is to have room to spare
   */
  M atLeast(long wanted, boolean willGrow) {
    if (memory != null && bytes >= wanted) {
      return memory;
    }
    bytes = willGrow || memory != null ? withHeadroom(wanted) : wanted;
    close();
    try {
      memory = allocate.apply(bytes);
    } catch (OutOfGpuMemoryException full) {
      if (bytes == wanted) {
        throw full;
      }
      bytes = wanted;
      memory = allocate.apply(wanted);
    }
    return memory;
  }

  @Override
  public void close() {
    if (memory != null) {
      free.accept(memory);
      memory = null;
    }
  }
}
