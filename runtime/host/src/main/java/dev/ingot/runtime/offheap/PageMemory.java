package dev.ingot.runtime.offheap;

import dev.ingot.runtime.layout.Transfers;
import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Owns uninitialised native memory of whole pages, which a disk or a GPU can fill directly. It goes
 * back to the system when it is closed, whatever its size.
 */
public final class PageMemory implements AutoCloseable {
  public static final int PAGE_BYTES = Transfers.PAGE_BYTES;

  /** A transfer costs the kernel work for each page, which huge ones spare it. */
  private static final int HUGE_PAGE_BYTES = 2 << 20;

  private final Span span;
  private final ByteBuffer[] pieces;
  private @Nullable Runnable release;

  /**
   * Allocates {@code bytes}, rounded up to whole pages.
   *
   * @throws IngotException if the system refuses
   */
  public PageMemory(long bytes) {
    long length = wholePages(bytes);
    int alignment = length >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : PAGE_BYTES;
    // The last page is for kernels that load a whole vector at the end.
    long reserved = alignment + length + PAGE_BYTES;
    long start = map(reserved);
    span = new Span((start + alignment - 1) & -alignment, length);
    if (alignment == HUGE_PAGE_BYTES) {
      Pages.current().preferHuge(span);
    }
    pieces = span.pieces().toArray(ByteBuffer[]::new);
  }

  private PageMemory(Span pages) {
    span = pages;
    pieces = span.pieces().toArray(ByteBuffer[]::new);
  }

  /** Returns whole {@code pages} that something else owns, so that closing frees nothing. */
  public static PageMemory over(Span pages) {
    return new PageMemory(pages);
  }

  /** Rounds up to a multiple of {@link #PAGE_BYTES}. */
  public static long wholePages(long bytes) {
    return Transfers.wholePages(bytes);
  }

  public Span span() {
    return span;
  }

  /** Locks the pages against swapping until they are freed, and tells if the system allowed it. */
  public boolean pin() {
    return Pages.current().pin(span);
  }

  /**
   * Returns a buffer whose remaining bytes start at {@code offset}, and are at most {@code limit}.
   * It allocates nothing: the buffer is this object's own, so one thread at a time may ask.
   */
  public ByteBuffer window(long offset, long limit) {
    ByteBuffer piece = pieces[(int) (offset / Span.PIECE_BYTES)];
    int start = (int) (offset % Span.PIECE_BYTES);
    return piece.limit((int) Math.min(piece.capacity(), start + limit)).position(start);
  }

  @Override
  public void close() {
    if (release != null) {
      release.run();
      release = null;
    }
  }

  private long map(long bytes) {
    long address = Pages.current().map(bytes);
    if (address == 0) {
      throw new IngotException("cannot allocate " + bytes + " bytes of native memory");
    }
    release = () -> Pages.current().unmap(new Span(address, bytes));
    return address;
  }
}
