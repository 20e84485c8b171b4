package dev.ingot.runtime.isa;

/** The ways to add four products of an unsigned and a signed byte to each lane. */
public enum DotProduct {
  /** On any x86 processor, in three instructions. A pair of products saturates at 16 bits. */
  PAIRS(-64, 64, 0, 2),
  /** On x86 with VNNI for the width of its vectors. */
  VNNI(Byte.MIN_VALUE, Byte.MAX_VALUE, 0, 1),
  /** On ARM with the dot-product extension, which multiplies only bytes of one kind. */
  SDOT(Byte.MIN_VALUE, Byte.MAX_VALUE, 128, 1);

  /** The products in each lane. */
  public static final int BYTES = 4;

  private final int minWeight;
  private final int maxWeight;
  private final int offset;
  private final int temporaries;

  DotProduct(int minWeight, int maxWeight, int offset, int temporaries) {
    this.minWeight = minWeight;
    this.maxWeight = maxWeight;
    this.offset = offset;
    this.temporaries = temporaries;
  }

  /** Returns into how many terms weights within these bounds must be split for exact sums. */
  public int terms(long least, long greatest) {
    return (int)
        Math.max(
            1, Math.max(-Math.floorDiv(least, -minWeight), -Math.floorDiv(-greatest, maxWeight)));
  }

  /** Returns what is taken off each unsigned byte before it is multiplied. */
  public int offset() {
    return offset;
  }

  /** Returns how many of the temporaries it may change. */
  public int temporaries() {
    return temporaries;
  }
}
