package dev.ingot.tensor;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * How precisely convolutions and matmuls of {@code f32} tensors must multiply. A lower precision is
 * a permission: hardware that lacks it computes in {@code f32}. Sums are always taken in {@code
 * f32}, and a model's inputs and outputs keep their types.
 */
public enum Precision {
  F32,
  /** Factors are rounded to 8 significant bits, and keep the range of {@code f32}. */
  BF16,
  /** On a GPU's tensor cores, factors are rounded to 11 significant bits, and keep that range. */
  TF32,
  /**
   * On a GPU's tensor cores, factors are rounded to 11 significant bits, and overflow at 65,520.
   */
  F16;

  /** Finds the precision that prints as {@code name}. */
  public static Optional<Precision> named(String name) {
    return Arrays.stream(values()).filter(value -> value.toString().equals(name)).findFirst();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
