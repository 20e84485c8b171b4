package dev.ingot.ir.type;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** An element type and a shape of static rank, such as {@code f32[n, 3, 224, 224]}. */
public record TensorType(ElementType element, List<Dim> shape) {
  public TensorType {
    shape = List.copyOf(shape);
    if (shape.size() > Tensor.MAX_RANK) {
      throw new TypeException(
          "%s%s has more than %d axes".formatted(element, shape, Tensor.MAX_RANK));
    }
    double count = 1;
    for (Dim size : shape) {
      if (size.isConstant() && size.value() < 0) {
        throw new TypeException("%s%s has a negative size".formatted(element, shape));
      }
      // An empty tensor still has strides, which must not overflow.
      count *= size.isConstant() ? (double) Math.max(size.value(), 1) : 1;
    }
    if (count > Tensor.MAX_ELEMENTS) {
      throw new TypeException(
          "%s%s has more than %d elements%s"
              .formatted(
                  element,
                  shape,
                  Tensor.MAX_ELEMENTS,
                  shape.contains(Dim.ZERO) ? " on its other axes" : ""));
    }
  }

  public static TensorType of(ElementType element, long... sizes) {
    return new TensorType(element, Dim.listOf(sizes));
  }

  public static TensorType of(Tensor tensor) {
    return of(tensor.elementType(), tensor.shape());
  }

  public int rank() {
    return shape.size();
  }

  /** Returns the size of an axis. A negative one counts from the end. */
  public Dim size(int axis) {
    return shape.get(axis < 0 ? axis + rank() : axis);
  }

  public Dim elementCount() {
    return Dim.product(shape);
  }

  /** Returns the room that a tensor of a static type takes. */
  public long byteCount() {
    return elementCount().value() * element.bytes();
  }

  /** Tells whether every size is a number. */
  public boolean isStatic() {
    return shape.stream().allMatch(Dim::isConstant);
  }

  public boolean isRagged() {
    return shape.contains(Dim.RAGGED);
  }

  /** Returns the sizes of a static type. */
  public long[] sizes() {
    return shape.stream().mapToLong(Dim::value).toArray();
  }

  /** Tells whether broadcasting this against {@code target} leaves that type's shape as it is. */
  public boolean broadcastsInto(TensorType target) {
    if (rank() > target.rank()) {
      return false;
    }
    for (int axis = -rank(); axis < 0; axis++) {
      if (target.size(axis).is(1) && !size(axis).is(1)) {
        return false;
      }
    }
    return true;
  }

  public TensorType withElement(ElementType newElement) {
    return new TensorType(newElement, shape);
  }

  public TensorType withShape(List<Dim> newShape) {
    return new TensorType(element, newShape);
  }

  /** Returns this with another size on one axis. A negative axis counts from the end. */
  public TensorType withSize(int axis, Dim size) {
    List<Dim> sizes = new ArrayList<>(shape);
    sizes.set(axis < 0 ? axis + rank() : axis, size);
    return withShape(sizes);
  }

  public TensorType substitute(Map<String, Dim> bindings) {
    return withShape(shape.stream().map(size -> size.substitute(bindings)).toList());
  }

  @Override
  public String toString() {
    return element.toString() + shape;
  }
}
