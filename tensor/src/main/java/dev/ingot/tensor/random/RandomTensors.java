package dev.ingot.tensor.random;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Random;

/** Tensors of random elements, the same for one seed on every JVM. */
public final class RandomTensors {
  private static final int MAX_BAG = 16;

  /** Few enough for a batch to repeat some. */
  private static final int DISTINCT_KEYS = 1000;

  /** The generator that the specification of {@link Random} fixes, modulo 2⁴⁸. */
  private static final long MULTIPLIER = 0x5DEECE66DL;

  private static final long INCREMENT = 0xB;

  private final Random random;

  public RandomTensors(long seed) {
    this.random = new Random(seed);
  }

  /** Returns what {@code seed} gives once {@link #uniform} has drawn so many elements. */
  public static RandomTensors afterUniform(long seed, long elements) {
    long state = seed ^ MULTIPLIER;
    long factor = MULTIPLIER;
    long addend = INCREMENT;
    // A double takes two steps. Squaring the step each turn makes any number of them at once.
    for (long steps = 2 * elements; steps > 0; steps >>= 1) {
      state = (steps & 1) == 0 ? state : state * factor + addend;
      addend *= factor + 1;
      factor *= factor;
    }
    return new RandomTensors(state ^ MULTIPLIER);
  }

  /**
   * Returns floats from the standard normal distribution, 8-bit integers from their whole range,
   * and 0 or 1 for the other types, which is a valid index into nearly anything. A shape that ends
   * in {@link Tensor#RAGGED} gives rows of 1 to 16 keys below 1000.
   */
  public Tensor next(ElementType type, long... shape) {
    if (type == ElementType.U64 && shape.length == 2 && shape[1] == Tensor.RAGGED) {
      return ragged(Tensor.elementCount(new long[] {shape[0], MAX_BAG}) / MAX_BAG);
    }
    Tensor tensor = Tensor.zeros(type, shape);
    for (int i = 0; i < tensor.elementCount(); i++) {
      switch (type) {
        case F32, F64, F16, BF16 -> tensor.setDouble(i, random.nextGaussian());
        case I8, U8 -> tensor.setLong(i, random.nextInt(256));
        case I64, I32, I16, U64, U32, U16, BOOL -> tensor.setLong(i, random.nextInt(2));
        case STRING -> tensor.setString(i, Integer.toString(random.nextInt(2)));
      }
    }
    return tensor;
  }

  private Tensor ragged(int rows) {
    int[] offsets = new int[rows + 1];
    for (int row = 0; row < rows; row++) {
      offsets[row + 1] = offsets[row] + 1 + random.nextInt(MAX_BAG);
    }
    long[] keys = new long[offsets[rows]];
    Arrays.setAll(keys, i -> random.nextInt(DISTINCT_KEYS));
    return Tensor.ragged(keys, offsets);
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
