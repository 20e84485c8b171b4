package dev.ingot.runtime.layout;

/** The arithmetic of transfers from disk, which the planner and the readers share. */
public final class Transfers {
  /** Direct I/O moves whole pages of this size. */
  public static final int PAGE_BYTES = 4096;

  /** A transfer of less than this is mostly latency, so it shares the buffer of a neighbour. */
  private static final long SMALL_BYTES = 256 << 10;

  private Transfers() {}

  public static long wholePages(long bytes) {
    return (bytes + PAGE_BYTES - 1) & -PAGE_BYTES;
  }

  /** Tells whether a step's {@code added} bytes should join the {@code held} ones of a transfer. */
  public static boolean joins(long held, long added, long bufferBytes) {
    return held + added <= bufferBytes && Math.min(held, added) < SMALL_BYTES;
  }
}
