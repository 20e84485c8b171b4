package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.PageMemory;
import java.util.List;

/** What one buffer gets from disk. Its parts follow each other, each from the start of a page. */
public record Transfer(List<Transfer.Part> parts) {
  /** Some bytes of a constant, from an offset that is a multiple of a page. */
  public record Part(Constant constant, long offset, long bytes) {
    long pagedBytes() {
      return PageMemory.wholePages(bytes);
    }
  }

  long pagedBytes() {
    return parts.stream().mapToLong(Part::pagedBytes).sum();
  }
}
