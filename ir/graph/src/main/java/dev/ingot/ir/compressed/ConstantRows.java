package dev.ingot.ir.compressed;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A constant of floats or bytes that is read as a matrix, a few rows at a time. A single row stands
 * for any number of equal ones.
 *
 * @param perElement the numbers in each element. A {@code u8} may hold several, the lowest first.
 */
public record ConstantRows(Initializer source, TensorType type, int rows, int perElement) {
  private static final int MAX_DEPTH = 8;

  /** Gives the rows that have been read. */
  @FunctionalInterface
  interface Chunk {
    /** Fills the start of {@code numbers} with a row, counted from the first of the chunk. */
    void get(int row, float[] numbers);
  }

  /** Reads a constant, or what a few moves and pointwise ops make of constants. */
  public static Optional<ConstantRows> of(Node node, long rows) {
    return folded(node, MAX_DEPTH)
        .filter(constant -> !constant.type().elementCount().is(0))
        .map(
            constant ->
                new ConstantRows(
                    constant.isLiteral() ? Initializer.of(constant.load()) : constant.initializer(),
                    constant.type(),
                    constant.type().elementCount().is(1) ? 1 : Math.toIntExact(rows),
                    1));
  }

  /** Returns the matrix that has one number throughout. */
  public static ConstantRows filled(float value) {
    return of(Node.literal(value), 1).orElseThrow();
  }

  /** Returns these bytes as numbers of so many bits. */
  public ConstantRows unpacked(int bits) {
    return new ConstantRows(source, type, rows, Byte.SIZE / bits);
  }

  /** Returns the numbers in a row. */
  int length() {
    return elements() * perElement;
  }

  /** Tells whether all rows pass a test. It reads little more than the rows that it tries. */
  boolean allRows(Predicate<float[]> test) {
    float[] numbers = new float[length()];
    int most = Math.max(1, source.blocks(type).blockLength() / elements());
    int count;
    for (int first = 0; first < rows; first += count) {
      count = first == 0 ? 1 : Math.min(most, rows - first);
      Chunk chunk = read(first, count);
      for (int row = 0; row < count; row++) {
        chunk.get(row, numbers);
        if (!test.test(numbers)) {
          return false;
        }
      }
    }
    return true;
  }

  Chunk read(int first, int count) {
    int length = elements();
    Blocks blocks = source.blocks(type);
    Tensor all =
        rows == 1 ? blocks.range(0, length) : blocks.range((long) first * length, count * length);
    int stride = rows == 1 ? 0 : length;
    if (type.element() == ElementType.F32) {
      return (row, numbers) ->
          all.copyTo(row * stride, Tensor.of(numbers, numbers.length), 0, length);
    }
    byte[] bytes = new byte[length];
    Tensor oneRow = Tensor.wrap(type.element(), ByteBuffer.wrap(bytes), length);
    return (row, numbers) -> {
      all.copyTo(row * stride, oneRow, 0, length);
      unpack(bytes, numbers);
    };
  }

  private void unpack(byte[] bytes, float[] numbers) {
    int bits = Byte.SIZE / perElement;
    int mask = type.element() == ElementType.I8 ? -1 : (1 << bits) - 1;
    for (int part = 0; part < perElement; part++) {
      for (int i = 0; i < bytes.length; i++) {
        numbers[i * perElement + part] = (float) (bytes[i] >> (part * bits) & mask);
      }
    }
  }

  private int elements() {
    return Math.toIntExact(type.elementCount().value() / rows);
  }

  private static Optional<Node> folded(Node node, int depth) {
    if (node.isConstant()) {
      return Optional.of(node);
    }
    if (depth == 0 || node.plainCall().isEmpty() || !node.type().isStatic()) {
      return Optional.empty();
    }
    List<Node> operands = new ArrayList<>();
    for (Node operand : node.operands()) {
      Optional<Node> constant = folded(operand, depth - 1);
      if (constant.isEmpty()) {
        return Optional.empty();
      }
      operands.add(constant.get());
    }
    return node.is(Movement.IDENTITY)
        ? Optional.of(operands.get(0))
        : Initializer.Folded.of(node.plainCall().get(), operands)
            .map(result -> Node.parameter(node.type(), result, false));
  }
}
