package dev.ingot.executor.feed;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.Axis;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * An input of the graph, as one example fills it.
 *
 * @param shape that of one example, in which a size that is not known yet is {@link #OPEN}
 * @param ragged whether examples have any number of keys. The shape is then empty.
 */
public record Field(String name, ElementType type, List<Long> shape, boolean ragged)
    implements Serializable {
  static final long OPEN = -1;

  public Field {
    shape = List.copyOf(shape);
  }

  /** Takes the first axis of an input for the examples. */
  public static Field of(Node input) {
    return whole(input).withoutBatchAxis();
  }

  /** As the other {@code of}, for an input of a compiled model. */
  public static Field of(TensorSpec input) {
    return whole(input).withoutBatchAxis();
  }

  /** Takes all of an input for one example. */
  public static Field whole(Node input) {
    TensorType type = input.type();
    List<Long> sizes =
        type.shape().stream().map(size -> size.isConstant() ? size.value() : OPEN).toList();
    return new Field(
        input.name(), type.element(), type.isRagged() ? List.of() : sizes, type.isRagged());
  }

  /** As the other {@code whole}, for an input of a compiled model. */
  public static Field whole(TensorSpec input) {
    List<Long> sizes =
        input.axes().stream()
            .map(axis -> axis instanceof Axis.Fixed fixed ? fixed.size() : OPEN)
            .toList();
    boolean ragged = input.axes().contains(Axis.ragged());
    return new Field(input.name(), input.elementType(), ragged ? List.of() : sizes, ragged);
  }

  private Field withoutBatchAxis() {
    if (ragged) {
      return this;
    }
    if (shape.isEmpty()) {
      throw new IngotException(
          "input %s is %s[], with no axis for the examples; give it a value with --const"
              .formatted(name, type));
    }
    return new Field(name, type, shape.subList(1, shape.size()), false);
  }

  boolean isOpen() {
    return shape.contains(OPEN);
  }

  /** Returns the number of elements in an example, not counting the open axes. */
  int width() {
    return Tensor.elementCount(shape.stream().mapToLong(Math::abs).toArray());
  }

  /**
   * Fits this field to examples of the {@code given} shape. Axes of size 1 do not count, and a flat
   * example fits any shape with as many elements. Any other difference could hide a transposition.
   */
  public Optional<Field> fit(List<Long> given) {
    long count = Tensor.elementCount(given.stream().mapToLong(Long::longValue).toArray());
    if (ragged) {
      return squeezed(given).size() <= 1 ? Optional.of(this) : Optional.empty();
    }
    Optional<List<Long>> fitted =
        match(shape, given).or(() -> match(squeezed(shape), squeezed(given)));
    if (fitted.isPresent()) {
      return Optional.of(filled(fitted.get().iterator()));
    }
    int open = Collections.frequency(shape, OPEN);
    boolean flat = squeezed(given).size() <= 1 || squeezed(shape).size() <= 1;
    if (!flat
        || open > 1
        || width() == 0
        || (open == 0 ? count != width() : count % width() != 0)) {
      return Optional.empty();
    }
    return Optional.of(filled(List.of(count / width()).iterator()));
  }

  /** Tells whether an integer is in the range of the type. A key is unsigned, so any is. */
  public boolean holds(long value) {
    return type.isFloat()
        || type == ElementType.U64
        || (value >= Numbers.lowest(type) && value <= Numbers.highest(type));
  }

  /** As {@link #holds}, for a value that is read as unsigned. */
  boolean holdsUnsigned(long value) {
    return type == ElementType.U64 || (value >= 0 && holds(value));
  }

  /** Prints as {@code x: f32[n, 5]}. */
  @Override
  public String toString() {
    StringJoiner sizes = new StringJoiner(", ", name + ": " + type + "[", "]").add("n");
    shape.forEach(size -> sizes.add(size == OPEN ? "?" : size.toString()));
    return (ragged ? sizes.add("*") : sizes).toString();
  }

  private Field filled(Iterator<Long> open) {
    return new Field(
        name, type, shape.stream().map(size -> size == OPEN ? open.next() : size).toList(), false);
  }

  /** Returns the given sizes of the open axes, if all others agree. */
  private static Optional<List<Long>> match(List<Long> wanted, List<Long> given) {
    if (wanted.size() != given.size()) {
      return Optional.empty();
    }
    List<Long> open = new ArrayList<>();
    for (int axis = 0; axis < wanted.size(); axis++) {
      if (wanted.get(axis) == OPEN) {
        open.add(given.get(axis));
      } else if (!wanted.get(axis).equals(given.get(axis))) {
        return Optional.empty();
      }
    }
    return Optional.of(open);
  }

  private static List<Long> squeezed(List<Long> sizes) {
    return sizes.stream().filter(size -> size != 1).toList();
  }
}
