package dev.ingot.runtime.plan;

import dev.ingot.runtime.offheap.NativeMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * Owns the native memory of task tables. It cuts them from a few blocks, since a decoder binds
 * about a hundred small tables for each token, and each allocation is two calls into native code.
 */
final class TableMemory implements AutoCloseable {
  /** Blocks grow with what has been taken, up to this size. */
  private static final int MAX_SHARED_BYTES = 64 << 10;

  private final List<NativeMemory> blocks = new ArrayList<>();
  private ByteBuffer block = ByteBuffer.allocate(0);
  private long blockAddress;
  private long bytes;

  /** The memory of one step's tables. */
  record Piece(long address, ByteBuffer words) {}

  /** Takes a multiple of {@link NativeMemory#ALIGNMENT}. */
  Piece take(int wanted) {
    if (block.remaining() < wanted) {
      int size = (int) Math.max(wanted, Math.min(bytes, MAX_SHARED_BYTES));
      NativeMemory memory = new NativeMemory(size);
      blocks.add(memory);
      block = memory.span().buffer(0, size);
      blockAddress = memory.span().address();
      bytes += size;
    }
    int start = block.position();
    block.position(start + wanted);
    return new Piece(
        blockAddress + start, block.slice(start, wanted).order(ByteOrder.LITTLE_ENDIAN));
  }

  long bytes() {
    return bytes;
  }

  @Override
  public void close() {
    blocks.forEach(NativeMemory::close);
  }
}
