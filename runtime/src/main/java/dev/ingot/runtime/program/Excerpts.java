package dev.ingot.runtime.program;

import dev.ingot.runtime.layout.Layout;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/** Turns a view of a weight into a weight of its own, which is read and packed without the rest. */
public final class Excerpts {
  private Excerpts() {}

  /** Returns the excerpt, unless the value is no weight, or repeats or reverses its elements. */
  public static Optional<Value> of(Value value) {
    Value root = value.root();
    Origin.Excerpt whole;
    if (root.origin() instanceof Origin.Weight weight) {
      whole =
          new Origin.Excerpt(weight.offset(), Layout.rowMajor(root.elementType(), root.shape()));
    } else if (root.origin() instanceof Origin.Excerpt excerpt) {
      whole = excerpt;
    } else {
      return Optional.empty();
    }
    Deque<Value> views = new ArrayDeque<>();
    for (Value next = value; next.origin() instanceof Origin.View view; next = view.base()) {
      views.push(next);
    }
    Optional<Layout> layout = Optional.of(whole.elements());
    for (Value view : views) {
      layout = layout.flatMap(base -> apply(view, base));
    }
    return layout
        .filter(Layout::isNested)
        .map(
            elements ->
                new Value(
                    value.name(), value.type(), new Origin.Excerpt(whole.offset(), elements)));
  }

  private static Optional<Layout> apply(Value view, Layout base) {
    if (view.origin() instanceof Origin.Transposed transposed) {
      return Optional.of(base.transposed(transposed.order()));
    }
    if (view.origin() instanceof Origin.Sliced slice) {
      return Optional.of(
          base.sliced(slice.axis(), slice.start(), view.size(slice.axis()), slice.step()));
    }
    return view.origin() instanceof Origin.Expanded
        ? Optional.of(base.expanded(view.shape()))
        : base.reshaped(view.shape());
  }
}
