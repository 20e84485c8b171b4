package dev.ingot.ir.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Depth-first walks that use no recursion, since graphs are deeper than a thread's stack. */
public final class Walk {
  private record Frame<T>(T item, Iterator<T> children) {}

  private Walk() {}

  /**
   * Returns {@code roots} and all that they are computed from, operands first. The walk neither
   * returns a node that is {@code known} nor looks past it.
   */
  public static List<Node> ancestry(Collection<Node> roots, Predicate<Node> known) {
    return postOrder(
        roots.stream().filter(known.negate()).toList(),
        node -> node.operands().stream().filter(known.negate()).toList());
  }

  static <T> List<T> postOrder(List<T> roots, Function<T, List<T>> children) {
    List<T> order = new ArrayList<>();
    Set<T> seen = new HashSet<>();
    Deque<Frame<T>> stack = new ArrayDeque<>();
    Iterator<T> rest = roots.iterator();
    while (!stack.isEmpty() || rest.hasNext()) {
      Iterator<T> next = stack.isEmpty() ? rest : stack.element().children();
      if (next.hasNext()) {
        T item = next.next();
        if (seen.add(item)) {
          stack.push(new Frame<>(item, children.apply(item).iterator()));
        }
      } else {
        order.add(stack.pop().item());
      }
    }
    return order;
  }
}
