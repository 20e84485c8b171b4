package dev.ingot.ir.view;

import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An order of axes. As a transposition, axis {@code i} of the result is axis {@code get(i)}. */
public final class Permutation {
  private final int[] axes;

  private Permutation(int[] axes) {
    this.axes = axes;
  }

  /**
   * Returns the order that {@code axes} lists.
   *
   * @throws IngotException unless it has each axis once
   */
  public static Permutation of(int... axes) {
    int[] sorted = axes.clone();
    Arrays.sort(sorted);
    if (!Arrays.equals(sorted, identity(axes.length).axes)) {
      throw new IngotException(Arrays.toString(axes) + " is no order of axes");
    }
    return new Permutation(axes.clone());
  }

  public static Permutation of(List<Integer> axes) {
    return of(axes.stream().mapToInt(Integer::intValue).toArray());
  }

  public static Permutation identity(int rank) {
    int[] axes = new int[rank];
    Arrays.setAll(axes, axis -> axis);
    return new Permutation(axes);
  }

  /** Returns the order that takes axis {@code from} to {@code to} and keeps the rest in order. */
  public static Permutation moving(int rank, int from, int to) {
    int[] axes = new int[rank];
    for (int position = 0; position < rank; position++) {
      int among = position < to ? position : position - 1;
      axes[position] = position == to ? from : among < from ? among : among + 1;
    }
    return new Permutation(axes);
  }

  /** Returns the order that puts axis 1, the channels, last. */
  public static Permutation channelsLast(int rank) {
    return moving(rank, 1, rank - 1);
  }

  /** Returns the order that transposes each matrix of a batch. */
  public static Permutation swapLast(int rank) {
    return moving(rank, rank - 1, rank - 2);
  }

  /** Tells whether {@code axes} has each axis once. */
  public static boolean isValid(List<Integer> axes) {
    return isIdentity(axes.stream().sorted().toList());
  }

  /** Tells whether {@code axes} has each axis in its own place. */
  public static boolean isIdentity(List<Integer> axes) {
    return axes.equals(Lists.range(0, axes.size()));
  }

  public int rank() {
    return axes.length;
  }

  public int get(int position) {
    return axes[position];
  }

  public Permutation inverse() {
    int[] inverse = new int[rank()];
    for (int position = 0; position < rank(); position++) {
      inverse[axes[position]] = position;
    }
    return new Permutation(inverse);
  }

  /** Returns the one transposition that equals this one followed by {@code next}. */
  public Permutation then(Permutation next) {
    return new Permutation(Arrays.stream(next.axes).map(this::get).toArray());
  }

  /** Returns the axes as the attribute of a {@code transpose} holds them. */
  public List<Integer> toList() {
    Integer[] boxed = new Integer[axes.length];
    for (int position = 0; position < axes.length; position++) {
      boxed[position] = axes[position];
    }
    return List.of(boxed);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Permutation that && Arrays.equals(axes, that.axes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(axes);
  }

  @Override
  public String toString() {
    return Arrays.toString(axes);
  }
}
