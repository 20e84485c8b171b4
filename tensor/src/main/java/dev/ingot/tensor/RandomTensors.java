package dev.ingot.tensor;

import java.util.Random;

/** Tensors of random elements, the same for one seed on every JVM. */
public final class RandomTensors {
  private final Random random;

  public RandomTensors(long seed) {
    this.random = new Random(seed);
  }

  /**
   * Returns floats from the standard normal distribution, 8-bit integers from their whole range,
   * and 0 or 1 for the other types, which is a valid index into nearly anything.
   */
  public Tensor next(ElementType type, long... shape) {
    Tensor tensor = Tensor.zeros(type, shape);
    for (int i = 0; i < tensor.elementCount(); i++) {
      switch (type) {
        case F32 -> tensor.setDouble(i, random.nextGaussian());
        case I8, U8 -> tensor.setLong(i, random.nextInt(256));
        case I64, I32, U64, BOOL -> tensor.setLong(i, random.nextInt(2));
      }
    }
    return tensor;
  }

  /** Returns floats spread evenly from {@code low} up to {@code high}. */
  public Tensor uniform(double low, double high, long... shape) {
    Tensor tensor = Tensor.zeros(ElementType.F32, shape);
    for (int i = 0; i < tensor.elementCount(); i++) {
      tensor.setDouble(i, low + (high - low) * random.nextDouble());
    }
    return tensor;
  }
}
