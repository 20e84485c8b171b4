package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Which pixels of an image {@code [batch, channels, ...]} a node reads, skips or repeats. */
final class PixelAccess {
  private static final int FIRST_AXIS = 2;

  private PixelAccess() {}

  /** Tells whether a node is a convolution that makes each pixel from a single one. */
  static boolean areSeparate(Node node) {
    return node.is(Convolution.CONV)
        && Lists.from(node.operand(1).type().shape(), FIRST_AXIS).stream().allMatch(n -> n.is(1))
        && node.plainCall().orElseThrow().get(Attributes.PADS).stream().allMatch(n -> n.is(0));
  }

  /** Tells whether a node is a slice of every n-th pixel of a whole axis, from the first. */
  static boolean areSubsampled(Node node) {
    if (!node.is(Movement.SLICE)) {
      return false;
    }
    OpCall slice = node.plainCall().orElseThrow();
    int axis = slice.get(Attributes.AXIS);
    int step = slice.get(Movement.STEP);
    Dim whole = node.operand(0).type().size(axis);
    return axis >= FIRST_AXIS
        && step > 1
        && slice.get(Movement.START).is(0)
        && node.type().size(axis).equals(whole.plus(step - 1L).floorDiv(step));
  }

  /** Tells whether a node is a subsampling slice, or a convolution that reads as one does. */
  static boolean areSkipped(Node node) {
    return areSubsampled(node) || (areSeparate(node) && steps(node).stream().allMatch(n -> n > 1));
  }

  /** Tells whether a node is a resize that only copies whole pixels, and drops none. */
  static boolean areRepeated(Node node) {
    if (!node.is(Resize.RESIZE) || node.type().rank() <= FIRST_AXIS) {
      return false;
    }
    OpCall resize = node.plainCall().orElseThrow();
    TensorType from = node.operand(0).type();
    TensorType to = node.type();
    // The two modes from TensorFlow may shift an axis that keeps its size, or fill in a number.
    return resize.get(Resize.MODE) == Resize.Interpolation.NEAREST
        && resize.get(Resize.COORDINATES) != Resize.Coordinates.TF_CROP_AND_RESIZE
        && resize.get(Resize.COORDINATES) != Resize.Coordinates.TF_HALF_PIXEL_FOR_NN
        && resize.get(Attributes.X_PERM).isEmpty()
        && resize.get(Resize.SCALES).stream().limit(FIRST_AXIS).allMatch(scale -> scale == 1)
        && from.shape().subList(0, FIRST_AXIS).equals(to.shape().subList(0, FIRST_AXIS))
        && IntStream.range(0, to.rank()).allMatch(axis -> to.size(axis).isAtLeast(from.size(axis)));
  }

  /** Returns the pixels of {@code image} that {@code reader} reads. */
  static Node subsample(Node image, Node reader) {
    return sliced(image, steps(reader), reader.type());
  }

  /** Returns a convolution and its post-ops for only those pixels that {@code reader} reads. */
  static Node strided(Node kernel, Node reader) {
    Computation computation =
        kernel
            .computation()
            .filter(found -> found.head().op() == Convolution.CONV && keepsAxes(kernel))
            .orElseThrow(() -> new TypeException(kernel + " is no convolution with fixed axes"));
    List<Integer> steps = steps(reader);
    if (steps.size() != kernel.type().rank() - FIRST_AXIS) {
      throw new TypeException(reader + " and " + kernel + " differ in rank");
    }
    List<Integer> own = strides(computation.head(), steps.size());
    List<Integer> strides =
        IntStream.range(0, steps.size()).mapToObj(i -> own.get(i) * steps.get(i)).toList();
    return computation.apply(
        kernel.operands(),
        (head, operands) -> Node.call(head.with(Attributes.STRIDES, strides), operands),
        (postOp, operands) -> {
          List<Node> others = new ArrayList<>(operands);
          Node running = others.remove(postOp.position());
          others.replaceAll(other -> sliced(other, steps, running.type()));
          return running.then(postOp.call(), postOp.position(), others);
        });
  }

  /** Tells whether none of a node's post-ops is a transposition. */
  static boolean keepsAxes(Node node) {
    return node.computation().stream()
        .flatMap(computation -> computation.postOps().stream())
        .noneMatch(postOp -> postOp.call().op() == Movement.TRANSPOSE);
  }

  /** Returns the distance between the pixels that a node reads, for each spatial axis. */
  private static List<Integer> steps(Node reader) {
    int rank = reader.type().rank();
    if (areSeparate(reader)) {
      return strides(reader.plainCall().orElseThrow(), rank - FIRST_AXIS);
    }
    if (!areSubsampled(reader)) {
      throw new TypeException(reader + " does not read every n-th pixel");
    }
    OpCall slice = reader.plainCall().orElseThrow();
    return IntStream.range(FIRST_AXIS, rank)
        .mapToObj(axis -> axis == slice.get(Attributes.AXIS) ? slice.get(Movement.STEP) : 1)
        .toList();
  }

  private static List<Integer> strides(OpCall conv, int axes) {
    List<Integer> given = conv.get(Attributes.STRIDES);
    return IntStream.range(0, axes).mapToObj(i -> given.isEmpty() ? 1 : given.get(i)).toList();
  }

  /** Subsamples an operand to suit {@code result}, on the axes along which it varies. */
  private static Node sliced(Node operand, List<Integer> steps, TensorType result) {
    Node sliced = operand;
    int rank = operand.type().rank();
    for (int fromEnd = -Math.min(rank, steps.size()); fromEnd < 0; fromEnd++) {
      int step = steps.get(steps.size() + fromEnd);
      if (step > 1 && !operand.type().size(fromEnd).is(1)) {
        OpCall slice =
            OpCall.of(Movement.SLICE)
                .with(Attributes.AXIS, rank + fromEnd)
                .with(Attributes.SIZE, result.size(fromEnd))
                .with(Movement.STEP, step);
        sliced = Node.call(slice, sliced);
      }
    }
    return sliced;
  }
}
