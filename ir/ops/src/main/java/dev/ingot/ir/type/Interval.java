package dev.ingot.ir.type;

import dev.ingot.tensor.Tensor;
import java.util.stream.DoubleStream;

/** Bounds on a size. They are doubles so that products of bounds cannot overflow. */
record Interval(double low, double high) {
  /** What a symbol may stand for. */
  static final Interval SIZES = new Interval(0, Tensor.MAX_ELEMENTS);

  private static final Interval ANY = new Interval(-0x1p63, 0x1p63);

  static Interval of(long value) {
    return new Interval((double) value, (double) value);
  }

  Interval plus(Interval other) {
    return new Interval(low + other.low, high + other.high);
  }

  Interval times(Interval other) {
    return hull(low * other.low, low * other.high, high * other.low, high * other.high);
  }

  Interval floorDiv(Interval divisor) {
    if (divisor.low < 0) {
      return ANY;
    }
    double least = Math.max(divisor.low, 1);
    double most = Math.max(divisor.high, 1);
    Interval exact = hull(low / least, low / most, high / least, high / most);
    return new Interval(Math.floor(exact.low), Math.floor(exact.high));
  }

  Interval min(Interval other) {
    return new Interval(Math.min(low, other.low), Math.min(high, other.high));
  }

  Interval max(Interval other) {
    return new Interval(Math.max(low, other.low), Math.max(high, other.high));
  }

  private static Interval hull(double... corners) {
    var bounds = DoubleStream.of(corners).summaryStatistics();
    return new Interval(bounds.getMin(), bounds.getMax());
  }
}
