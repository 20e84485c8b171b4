package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Permutations of axes: axis {@code i} of a transposed tensor is axis {@code perm[i]} of its
 * source.
 */
public final class Permutations {
  private Permutations() {}

  public static List<Integer> identity(int rank) {
    return IntStream.range(0, rank).boxed().toList();
  }

  /** Returns the permutation that transposes each matrix of a batch. */
  public static List<Integer> swapLast(int rank) {
    return Lists.concat(identity(rank - 2), List.of(rank - 1, rank - 2));
  }

  public static boolean isIdentity(List<Integer> perm) {
    return perm.equals(identity(perm.size()));
  }

  public static boolean isPermutation(List<Integer> perm) {
    return isIdentity(perm.stream().sorted().toList());
  }

  public static List<Integer> inverse(List<Integer> perm) {
    return identity(perm.size()).stream().map(perm::indexOf).toList();
  }

  /**
   * Reorders {@code items}. Applied to a permutation, it gives that one followed by {@code perm}.
   */
  public static <T> List<T> apply(List<Integer> perm, List<T> items) {
    return perm.stream().map(items::get).toList();
  }
}
