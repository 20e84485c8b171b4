package dev.ingot.runtime.schedule;

import dev.ingot.runtime.layout.Transfers;
import java.util.List;

/** What one buffer gets from disk. Its parts follow each other, each from the start of a page. */
public record Delivery(List<Delivery.Piece> parts) {
  /** Some bytes of a constant, from an offset that is a multiple of a page. */
  public record Piece(Constant constant, long offset, long bytes) {
    public long pagedBytes() {
      return Transfers.wholePages(bytes);
    }
  }

  public long pagedBytes() {
    return parts.stream().mapToLong(Piece::pagedBytes).sum();
  }
}
