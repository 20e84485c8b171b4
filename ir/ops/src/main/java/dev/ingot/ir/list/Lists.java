package dev.ingot.ir.list;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Cuts, joins and reorders lists, and changes none. */
public final class Lists {
  private Lists() {}

  public static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
    List<T> both = new ArrayList<>(first.size() + second.size());
    both.addAll(first);
    both.addAll(second);
    return Collections.unmodifiableList(both);
  }

  public static <T> List<T> from(List<T> items, int start) {
    return items.subList(start, items.size());
  }

  public static <T> List<T> dropLast(List<T> items, int count) {
    return items.subList(0, items.size() - count);
  }

  /** Returns the numbers from {@code start} up to {@code end}. */
  public static List<Integer> range(int start, int end) {
    List<Integer> numbers = new ArrayList<>();
    for (int i = start; i < end; i++) {
      numbers.add(i);
    }
    return List.copyOf(numbers);
  }

  /** Returns the items at {@code indices}, in that order. */
  public static <T> List<T> pick(List<T> items, List<Integer> indices) {
    List<T> picked = new ArrayList<>(indices.size());
    for (int index : indices) {
      picked.add(items.get(index));
    }
    return List.copyOf(picked);
  }

  /** Returns {@code items}, or if there are none, {@code length} times the {@code usual} one. */
  public static <T> List<T> orCopies(List<T> items, int length, T usual) {
    return items.isEmpty() ? Collections.nCopies(length, usual) : items;
  }
}
