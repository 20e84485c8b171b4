package dev.ingot.runtime.primitive;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;

/** What a primitive is told about the layout of one argument. */
public sealed interface Descriptor {
  /** Describes {@code layout}. Its offset goes into the argument's address instead. */
  static Descriptor of(Layout layout) {
    return new Exact(layout.at(0));
  }

  /** A layout that the runtime understands. */
  record Exact(Layout layout) implements Descriptor {}

  /** The layout of some floats, of which each is stored in 16 bits instead. */
  record Bf16(Layout floats) implements Descriptor {}

  /**
   * Leaves the layout of weights to the primitive.
   *
   * @param bf16 whether they are floats that it gets in 16 bits each
   */
  record Any(ElementType type, Dims shape, boolean bf16) implements Descriptor {
    public Any(ElementType type, Dims shape) {
      this(type, shape, false);
    }
  }

  /**
   * The layout that a primitive chose for its weights, which only oneDNN understands.
   *
   * @param encoded oneDNN's own serialisation, in Base64
   * @param count the number of elements, without padding
   */
  record Packed(String encoded, long bytes, long count) implements Descriptor {}
}
