package dev.ingot.runtime.shape;

/** The operators from which a {@link SymInt} is computed. */
enum SizeOperator {
  PLUS,
  MINUS,
  TIMES,
  FLOOR_DIV,
  MIN,
  MAX;

  long apply(long a, long b) {
    return switch (this) {
      case PLUS -> a + b;
      case MINUS -> a - b;
      case TIMES -> saturatedProduct(a, b);
      case FLOOR_DIV -> Math.floorDiv(a, b);
      case MIN -> Math.min(a, b);
      case MAX -> Math.max(a, b);
    };
  }

  private static long saturatedProduct(long a, long b) {
    long high = Math.multiplyHigh(a, b);
    long low = a * b;
    return high == low >> 63 ? low : high < 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
  }
}
