package dev.ingot.compiler.fuzz;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** The choices that make one mutant, which follow from its seed alone. */
final class Dice {
  private static final List<Long> EDGES =
      List.of(
          64L,
          65L,
          255L,
          256L,
          1000L,
          4096L,
          40_000L,
          65_536L,
          1_000_000L,
          1L << 24,
          1L << 28,
          1L << 30,
          (1L << 31) - 9,
          (1L << 31) - 1,
          1L << 31,
          1L << 32,
          (1L << 32) + 1,
          1L << 62,
          Long.MAX_VALUE,
          Long.MIN_VALUE);
  private static final List<Float> REALS =
      List.of(
          0f,
          -0f,
          1f,
          -1f,
          0.5f,
          2f,
          1e-9f,
          1e-3f,
          1e4f,
          1e9f,
          -1e30f,
          Float.MIN_VALUE,
          Float.MAX_VALUE,
          Float.POSITIVE_INFINITY,
          Float.NEGATIVE_INFINITY,
          Float.NaN);

  private final SplittableRandom random;

  Dice(long seed) {
    this.random = new SplittableRandom(seed);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int count) {
    return below(count) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  /** Returns a small number, a neighbour of {@code old}, or one at which arithmetic goes wrong. */
  long integer(long old) {
    return switch (below(8)) {
      case 0, 1, 2 -> below(12) - 2L;
      case 3, 4 -> old + (oneIn(2) ? 1 : -1);
      default -> oneIn(6) ? -pick(EDGES) : pick(EDGES);
    };
  }

  float real() {
    return pick(REALS);
  }

  /** Damages bytes with no regard for what they mean. */
  byte[] damage(byte[] bytes) {
    if (bytes.length == 0) {
      return bytes;
    }
    int at = below(bytes.length);
    int span = 1 + below(Math.min(16, bytes.length - at));
    byte[] changed = bytes.clone();
    switch (below(8)) {
      case 0 -> changed = Arrays.copyOf(bytes, at);
      case 1 -> changed = join(bytes, at, at + span);
      case 2 -> changed = join(bytes, at + span, at);
      case 3 -> changed[at] = (byte) below(256);
      case 4 -> changed[at] = (byte) below(8);
      default -> changed[at] ^= (byte) (1 << below(8));
    }
    return changed;
  }

  /** Returns the bytes up to {@code end}, and then those from {@code start} on. */
  private static byte[] join(byte[] bytes, int end, int start) {
    byte[] joined = Arrays.copyOf(bytes, end + bytes.length - start);
    System.arraycopy(bytes, start, joined, end, bytes.length - start);
    return joined;
  }
}
