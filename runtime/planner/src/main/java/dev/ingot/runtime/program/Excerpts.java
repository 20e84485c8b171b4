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
    ValueSource.Excerpt whole;
    if (root.origin() instanceof ValueSource.Weight weight) {
      whole =
          new ValueSource.Excerpt(
              weight.offset(), Layout.rowMajor(root.elementType(), root.shape()));
    } else if (root.origin() instanceof ValueSource.Excerpt excerpt) {
      whole = excerpt;
    } else {
      return Optional.empty();
    }
    Deque<Value> views = new ArrayDeque<>();
    for (Value next = value; next.origin() instanceof ValueSource.Viewed view; next = view.base()) {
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
                    value.name(), value.type(), new ValueSource.Excerpt(whole.offset(), elements)));
  }

  private static Optional<Layout> apply(Value view, Layout base) {
    if (view.origin() instanceof ValueSource.Transposed transposed) {
      return Optional.of(base.transposed(transposed.order()));
    }
    if (view.origin() instanceof ValueSource.Sliced slice) {
      return Optional.of(
          base.sliced(slice.axis(), slice.start(), view.symSize(slice.axis()), slice.step()));
    }
    return view.origin() instanceof ValueSource.Expanded
        ? Optional.of(base.expanded(view.shape()))
        : base.reshaped(view.shape());
  }
}
