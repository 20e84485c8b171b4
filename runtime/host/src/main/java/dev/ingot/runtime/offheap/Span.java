package dev.ingot.runtime.offheap;

import dev.ingot.runtime.ffi.JnaLoader;
import dev.ingot.runtime.loops.NativeBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A range of native memory, which is valid while its {@link NativeMemory} is open. */
public record Span(long address, long bytes) implements NativeBytes {

  public Span slice(long offset, long length) {
    Objects.checkFromIndexSize(offset, length, bytes);
    return new Span(address + offset, length);
  }

  @Override
  public ByteBuffer buffer(long offset, int limit) {
    Span piece = slice(offset, Math.min(limit, bytes - offset));
    return JnaLoader.load().bufferAt(piece.address, piece.bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns what fills {@code target} from the start of this span, and allocates nothing then. */
  public Runnable copier(Span target) {
    List<ByteBuffer> from = slice(0, target.bytes).pieces();
    List<ByteBuffer> to = target.pieces();
    return () -> {
      for (int i = 0; i < to.size(); i++) {
        to.get(i).put(0, from.get(i), 0, to.get(i).capacity());
      }
    };
  }

  /** Returns buffers that together cover the span. */
  public List<ByteBuffer> pieces() {
    List<ByteBuffer> pieces = new ArrayList<>();
    for (long at = 0; at < bytes; at += PIECE_BYTES) {
      pieces.add(buffer(at, PIECE_BYTES));
    }
    return pieces;
  }
}
