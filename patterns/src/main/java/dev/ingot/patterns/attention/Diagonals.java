package dev.ingot.patterns.attention;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * A constant matrix that has one value in each of a few bands of diagonals, as a triangular one
 * does. A diagonal's number is its row less its column.
 */
record Diagonals(Tensor matrix, int rows, int columns) {
  private static final int MAX_STEPS = 2;

  static Optional<Diagonals> of(Node constant) {
    TensorType type = constant.type();
    if (type.rank() < 2
        || (type.element() != ElementType.BOOL && type.element() != ElementType.F32)) {
      return Optional.empty();
    }
    long rows = type.size(-2).value();
    long columns = type.size(-1).value();
    if (rows < 2 || columns < 2 || !type.elementCount().is(rows * columns)) {
      return Optional.empty();
    }
    return Optional.of(new Diagonals(constant.load(), (int) rows, (int) columns))
        .filter(found -> found.steps().size() <= MAX_STEPS && found.isEven());
  }

  /** Lists the diagonals whose value differs from that of the one before. */
  List<Long> steps() {
    return LongStream.range(2L - columns, rows)
        .filter(diagonal -> value(diagonal) != value(diagonal - 1))
        .boxed()
        .toList();
  }

  /** Returns the value on a diagonal, or on the nearest that the matrix has. */
  Tensor at(long diagonal) {
    Tensor scalar = Tensor.zeros(matrix.elementType());
    scalar.setDouble(0, value(Math.max(1L - columns, Math.min(rows - 1L, diagonal))));
    return scalar;
  }

  private double value(long diagonal) {
    return matrix.getDouble((int) (diagonal >= 0 ? diagonal * columns : -diagonal));
  }

  private boolean isEven() {
    for (int i = 0; i < rows * columns; i++) {
      if (matrix.getDouble(i) != value(i / columns - i % columns)) {
        return false;
      }
    }
    return true;
  }
}
