package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;

/**
 * The element type and the shape of a value. It prints as {@code f32[1, 64]}. Within a plan, a
 * string is an {@code i32}.
 */
public record ValueType(ElementType element, Dims shape) {
  /** Refuses a shape that no tensor can have. */
  public ValueType {
    element = element == ElementType.STRING ? ElementType.I32 : element;
    if (shape.rank() > Tensor.MAX_RANK || hasNegative(shape)) {
      throw new IngotException("no tensor has the shape " + shape);
    }
    if (shape.symProduct().exceeds(1L << 48)) {
      throw new IngotException("the shape " + shape + " has too many elements");
    }
  }

  static boolean hasNegative(Dims shape) {
    for (int axis = 0; axis < shape.rank(); axis++) {
      if (!shape.exceeds(axis, -1)) {
        return true;
      }
    }
    return false;
  }

  ValueType with(Dims newShape) {
    return new ValueType(element, newShape);
  }

  @Override
  public String toString() {
    return element.toString() + shape;
  }
}
