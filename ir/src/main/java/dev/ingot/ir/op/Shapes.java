package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** Cuts and joins lists of sizes. */
public final class Shapes {
  private Shapes() {}

  public static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
    return Stream.<T>concat(first.stream(), second.stream()).toList();
  }

  /** Puts ones in front of {@code shape} until it has {@code rank} sizes. */
  public static List<Dim> toRank(List<Dim> shape, int rank) {
    return concat(Collections.nCopies(rank - shape.size(), Dim.ONE), shape);
  }

  public static <T> List<T> from(List<T> items, int start) {
    return items.subList(start, items.size());
  }

  public static <T> List<T> dropLast(List<T> items, int count) {
    return items.subList(0, items.size() - count);
  }
}
