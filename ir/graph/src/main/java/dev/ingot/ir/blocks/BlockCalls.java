package dev.ingot.ir.blocks;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Computes a box of a call's result from boxes of its operands, with the reference arithmetic. It
 * knows the ops that rules and exporters apply to weights.
 */
public final class BlockCalls {
  /** A column of so many floats fills a line of the cache. */
  private static final int TILE_ROWS = 16;

  @FunctionalInterface
  private interface BlockFunction {
    Blocks apply(OpCall call, TensorType result, List<Blocks> operands);
  }

  private BlockCalls() {}

  public static boolean supports(OpCall call) {
    return method(call).isPresent();
  }

  /** Returns the {@code result} of a call that this supports, computing nothing yet. */
  public static Blocks apply(OpCall call, TensorType result, List<Blocks> operands) {
    return method(call).orElseThrow().apply(call, result, operands);
  }

  private static Optional<BlockFunction> method(OpCall call) {
    Op op = call.op();
    if (op instanceof UnaryFunction || op instanceof Binary || op instanceof Conversion) {
      return Optional.of(BlockCalls::pointwise);
    }
    if (op == Assembly.CONCAT && call.readsPlainly()) {
      return Optional.of(BlockCalls::concat);
    }
    if (op == Movement.TRANSPOSE) {
      return Optional.of(BlockCalls::transpose);
    }
    if (op == Movement.RESHAPE) {
      return Optional.of((same, result, x) -> Blocks.ofRanges(result, x.get(0)::range));
    }
    return op == Movement.SLICE && call.get(Movement.STEP) == 1
        ? Optional.of(BlockCalls::slice)
        : Optional.empty();
  }

  private static Blocks pointwise(OpCall call, TensorType result, List<Blocks> operands) {
    return new Blocks(
        result,
        box ->
            call.evaluate(
                operands.stream().map(x -> x.read(box.broadcastFrom(x.shape()))).toList()));
  }

  private static Blocks transpose(OpCall call, TensorType result, List<Blocks> operands) {
    List<Integer> perm = call.get(Movement.PERM);
    boolean ofMatrix = perm.equals(List.of(1, 0));
    return new Blocks(
        result,
        box -> {
          Tensor source = operands.get(0).read(box.picked(perm.size(), perm::indexOf));
          if (ofMatrix && result.element() == ElementType.F32) {
            return transposed(source);
          }
          return ofMatrix && result.element().bytes() == 1
              ? transposedBytes(source)
              : call.evaluate(List.of(source));
        });
  }

  /** Nearly every weight of a large ONNX model is transposed, which the reference is slow at. */
  private static Tensor transposed(Tensor matrix) {
    int rows = (int) matrix.size(0);
    int columns = (int) matrix.size(1);
    float[] to = new float[rows * columns];
    float[] tile = new float[Math.min(TILE_ROWS, rows) * columns];
    Tensor tileTensor = Tensor.of(tile, tile.length);
    for (int first = 0; first < rows; first += TILE_ROWS) {
      int height = Math.min(TILE_ROWS, rows - first);
      matrix.copyTo(first * columns, tileTensor, 0, height * columns);
      for (int column = 0; column < columns; column++) {
        for (int row = 0; row < height; row++) {
          to[column * rows + first + row] = tile[row * columns + column];
        }
      }
    }
    return Tensor.of(to, columns, rows);
  }

  private static Tensor transposedBytes(Tensor matrix) {
    int rows = (int) matrix.size(0);
    int columns = (int) matrix.size(1);
    byte[] from = new byte[rows * columns];
    byte[] to = new byte[from.length];
    matrix.copyTo(Tensor.wrap(matrix.elementType(), ByteBuffer.wrap(from), from.length));
    for (int row = 0; row < rows; row++) {
      for (int column = 0; column < columns; column++) {
        to[column * rows + row] = from[row * columns + column];
      }
    }
    return Tensor.wrap(matrix.elementType(), ByteBuffer.wrap(to), columns, rows);
  }

  private static Blocks slice(OpCall call, TensorType result, List<Blocks> operands) {
    int axis = call.get(Attributes.AXIS);
    long skipped = call.get(Movement.START).value();
    return new Blocks(
        result,
        box -> operands.get(0).read(box.with(axis, skipped + box.start(axis), box.size(axis))));
  }

  private static Blocks concat(OpCall call, TensorType result, List<Blocks> operands) {
    int axis = call.get(Attributes.AXIS);
    return new Blocks(
        result,
        box -> {
          List<Tensor> parts = new ArrayList<>();
          long start = box.start(axis);
          for (Blocks operand : operands) {
            long size = operand.shape()[axis];
            long from = Math.max(0, start);
            long to = Math.min(size, start + box.size(axis));
            if (from < to) {
              parts.add(operand.read(box.with(axis, from, to - from)));
            }
            start -= size;
          }
          return parts.size() == 1 ? parts.get(0) : call.evaluate(parts);
        });
  }
}
