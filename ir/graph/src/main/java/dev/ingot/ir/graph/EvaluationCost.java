package dev.ingot.ir.graph;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Backward;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Fourier;
import dev.ingot.ir.op.Gated;
import dev.ingot.ir.op.LinearAttention;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.RoiPool;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.SquareMatrix;
import dev.ingot.ir.type.Dim;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An estimate, from types alone, of what the reference evaluator needs for a node of static sizes.
 *
 * @param steps the work, where a step is about a nanosecond
 * @param scratchBytes the memory that it uses only while it works, beside operands and result
 */
public record EvaluationCost(double steps, double scratchBytes) {
  private static final int STEPS_PER_ELEMENT = 16;
  private static final int STEPS_PER_PRODUCT = 2;

  /** How many elements cost as much as one that is boxed, or as one that has a table of its own. */
  private static final int OBJECT = 64;

  /** Estimates one node, without those that it reads. */
  public static EvaluationCost of(Node node) {
    List<Dim> result = node.type().shape();
    if (!(node.definition() instanceof Computation computation)) {
      return new EvaluationCost(STEPS_PER_ELEMENT * volume(result), 0);
    }
    List<List<Dim>> shapes = node.operands().stream().map(x -> x.type().shape()).toList();
    double read = shapes.stream().mapToDouble(EvaluationCost::volume).sum();
    double written = volume(result) * (1 + computation.postOps().size());
    List<List<Dim>> seen =
        computation
            .head()
            .permuted(
                shapes.subList(0, computation.arity()),
                (transpose, shape) -> Lists.pick(shape, transpose.get(Movement.PERM)));
    EvaluationCost inner = inner(computation.head(), seen, result);
    // Moving or broadcasting makes a table of offsets and a copy.
    return new EvaluationCost(
        STEPS_PER_ELEMENT * (read + written) + inner.steps,
        Float.BYTES * (read + 2 * written) + inner.scratchBytes);
  }

  /** Returns what an op needs beyond reading its operands and writing its result. */
  private static EvaluationCost inner(OpCall call, List<List<Dim>> operands, List<Dim> result) {
    if (call.op() == Matmul.ATTENTION) {
      List<Dim> values = operands.get(2);
      double scores = volume(Lists.dropLast(result, 1)) * size(values, -2);
      return of(scores * (size(operands.get(0), -1) + size(values, -1)), 8 * scores);
    }
    if (call.op() instanceof Matmul || call.op() == Compression.COMPRESSED_LINEAR) {
      return of(volume(result) * size(operands.get(0), -1), 0);
    }
    if (call.op() instanceof Gated) {
      return of(2 * volume(result) * size(operands.get(0), -1), 2 * volume(operands.get(1)));
    }
    if (call.op() == Fourier.DFT || call.op() instanceof SquareMatrix) {
      return of(STEPS_PER_ELEMENT * volume(operands.get(0)) * size(operands.get(0), -2), 0);
    }
    if (call.op() == LinearAttention.LINEAR_ATTENTION) {
      return of(STEPS_PER_ELEMENT * volume(operands.get(0)) * size(result, -1), 0);
    }
    if (call.op() == RoiPool.MAX_ROI_POOL) {
      return sliding(result, Lists.from(operands.get(0), 2), 1);
    }
    if (call.op() instanceof Recurrence) {
      return of(volume(operands.get(0)) * (size(result, -1) + OBJECT * STEPS_PER_ELEMENT), 0);
    }
    if (call.op() instanceof Convolution) {
      List<Dim> positions = call.op() == Convolution.CONV_TRANSPOSE ? operands.get(0) : result;
      return sliding(positions, Lists.from(operands.get(1), 2), size(operands.get(1), 1));
    }
    if (call.op() instanceof Backward) {
      double depth = call.op() == Backward.CONV_WEIGHTS_GRADIENT ? size(result, 1) : 4;
      return sliding(operands.get(1), call.get(Pool.KERNEL), STEPS_PER_ELEMENT * depth);
    }
    if (call.op() instanceof Pool) {
      return sliding(result, call.get(Pool.KERNEL), 4);
    }
    if (call.op() instanceof Resize) {
      List<Dim> largest =
          IntStream.range(0, result.size())
              .mapToObj(axis -> result.get(axis).max(operands.get(0).get(axis)))
              .toList();
      double positions = largest.stream().mapToDouble(Dim::value).sum();
      return of(0, 4 * volume(largest) + OBJECT * positions);
    }
    return of(0, call.op() == Sequence.ARG_SORT ? OBJECT * volume(operands.get(0)) : 0);
  }

  /** A window has a table of offsets for each of its taps. */
  private static EvaluationCost sliding(
      List<Dim> positions, List<Dim> window, double productsPerTap) {
    return of(
        volume(positions) * volume(window) * productsPerTap,
        2 * volume(window) * (volume(Lists.from(positions, 2)) + OBJECT));
  }

  private static EvaluationCost of(double products, double elements) {
    return new EvaluationCost(
        STEPS_PER_PRODUCT * products + STEPS_PER_ELEMENT * elements, Float.BYTES * elements);
  }

  private static double size(List<Dim> shape, int axis) {
    return volume(List.of(shape.get(Math.floorMod(axis, shape.size()))));
  }

  /** An empty tensor is not free, since loops and tables still cover its other axes. */
  private static double volume(List<Dim> shape) {
    return shape.stream()
        .mapToDouble(size -> (double) Math.max(size.value(), 1))
        .reduce(1, (a, b) -> a * b);
  }
}
