package dev.ingot.runtime.program;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.Tensor;

/** Where the elements of a value come from. */
public sealed interface ValueSource {
  /** An input of the model. */
  record Input(int index) implements ValueSource {}

  /** The bytes at {@code offset} in the model's weights. */
  record Weight(long offset) implements ValueSource {}

  /** Some {@code elements} of the weight at {@code offset}. See {@link Excerpts}. */
  record Excerpt(long offset, Layout elements) implements ValueSource {}

  /** Elements that are written in the generated code. */
  record Literal(Tensor elements) implements ValueSource {}

  /** A vector of symbolic sizes. */
  record SizeVector(Dims values) implements ValueSource {}

  /** The result of a {@link ProgramNode}. */
  record Computed() implements ValueSource {}

  /** The elements of another value, which are copied only if a reader needs that. */
  sealed interface Viewed extends ValueSource {
    Value base();
  }

  /** The axes of {@code base} in another order. */
  record Transposed(Value base, Permutation order) implements Viewed {}

  /** The elements of {@code base} in row-major order, under the view's own shape. */
  record Reshaped(Value base) implements Viewed {}

  /** Every {@code step}th element along {@code axis}, as many as the view's own shape says. */
  record Sliced(Value base, int axis, SymInt start, long step) implements Viewed {}

  /** {@code base} broadcast to the view's own shape. */
  record Expanded(Value base) implements Viewed {}
}
