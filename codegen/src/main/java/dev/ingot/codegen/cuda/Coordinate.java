package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A position along one axis, as {@code source / divisor % size}. Neighbouring coordinates of one
 * source can be recombined without dividing, which C++ compilers do not see.
 *
 * @param source a C++ expression that is not negative
 * @param wraps whether the remainder must be taken
 * @param lanes whether a thread's lanes run along this axis, from this position on
 */
record Coordinate(String source, Dim divisor, Dim size, boolean wraps, boolean lanes) {
  /** Returns a position that the code has computed itself. */
  static Coordinate of(String expression) {
    return new Coordinate(expression, Dim.ONE, Dim.ZERO, false, false);
  }

  /** Takes a row-major index into {@code shape} apart. */
  static List<Coordinate> split(String index, List<Dim> shape) {
    List<Coordinate> coordinates = new ArrayList<>();
    for (int axis = 0; axis < shape.size(); axis++) {
      Dim divisor = Dim.product(Lists.from(shape, axis + 1));
      boolean wraps = !Dim.product(shape.subList(0, axis)).is(1);
      coordinates.add(new Coordinate(index, divisor, shape.get(axis), wraps, false));
    }
    return coordinates;
  }

  /** Takes apart an index that runs through the axes in {@code order}, and returns them by axis. */
  static List<Coordinate> split(String index, List<Dim> shape, List<Integer> order) {
    List<Coordinate> ordered = split(index, Lists.pick(shape, order));
    return Lists.range(0, shape.size()).stream()
        .map(axis -> ordered.get(order.indexOf(axis)))
        .toList();
  }

  /** Returns {@code at} with another position along one axis. */
  static List<Coordinate> replacing(List<Coordinate> at, int axis, Coordinate position) {
    List<Coordinate> changed = new ArrayList<>(at);
    changed.set(axis, position);
    return changed;
  }

  Coordinate withLanes() {
    return new Coordinate(source, divisor, size, wraps, true);
  }

  /** Returns the coordinate that counts through this one and {@code inner}, if they adjoin. */
  Optional<Coordinate> joined(Coordinate inner) {
    return source.equals(inner.source)
            && inner.wraps
            && divisor.equals(inner.divisor.times(inner.size))
        ? Optional.of(new Coordinate(source, inner.divisor, size.times(inner.size), wraps, false))
        : Optional.empty();
  }
}
