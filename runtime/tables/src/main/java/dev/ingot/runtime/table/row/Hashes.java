package dev.ingot.runtime.table.row;

/** Scatters keys, which may be as regular as counters. */
public final class Hashes {
  private Hashes() {}

  /** SplitMix64's bijection. New rows take their weights from it, so it must never change. */
  public static long mix(long key) {
    long bits = (key ^ (key >>> 30)) * 0xbf58476d1ce4e5b9L;
    bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
    return bits ^ (bits >>> 31);
  }
}
