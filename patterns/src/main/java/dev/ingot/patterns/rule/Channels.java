package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Where the output channels of a kernel with weights lie, in its result and in its weights. */
final class Channels {
  private final Node kernel;
  private final OpCall call;

  Channels(Node kernel) {
    this.kernel = kernel;
    this.call =
        kernel
            .plainCall()
            .filter(plain -> plain.op().has(Trait.WEIGHTED))
            .orElseThrow(() -> new TypeException(kernel + " is no plain kernel with weights"));
  }

  /** Returns the channel axis of the result, counted from the end. */
  int axis() {
    return call.op() == Matmul.LINEAR ? -1 : 1 - kernel.type().rank();
  }

  /** Tells whether {@code operand} broadcasts into {@code target} and varies on no axis but one. */
  static boolean variesOnlyAlong(TensorType operand, TensorType target, int axis) {
    return operand.broadcastsInto(target)
        && IntStream.range(-operand.rank(), 0).allMatch(i -> i == axis || operand.size(i).is(1));
  }

  /** Returns {@code values}, of one element or of {@code length}, as a vector of that length. */
  static Node vector(Node values, Dim length) {
    Node flat = values.type().rank() == 1 ? values : reshape(values, List.of(Dim.of(-1)));
    return flat.type().size(0).equals(length) ? flat : expand(flat, List.of(length));
  }

  /** Returns a vector with the element of {@code values} that each output channel meets. */
  Node perOutput(Node values) {
    return vector(values, kernel.type().size(axis()));
  }

  /** As {@link #perOutput}, shaped to broadcast against the result. */
  Node perResult(Node values) {
    return values.type().rank() == 0
        ? values
        : reshape(perOutput(values), withOnes(List.of(kernel.type().size(axis())), -axis()));
  }

  /** As {@link #perOutput}, shaped to broadcast against the weights. */
  Node perWeight(Node values) {
    if (values.type().rank() == 0) {
      return values;
    }
    TensorType weights = kernel.operand(1).type();
    Node vector = perOutput(values);
    if (call.op() != Convolution.CONV_TRANSPOSE) {
      return reshape(vector, withOnes(List.of(weights.size(0)), weights.rank()));
    }
    // These weights are [in, out / groups, ...], so each group's inputs meet that group's outputs.
    Dim groups = Dim.of(call.get(Convolution.GROUPS));
    Node grouped = reshape(vector, List.of(groups, Dim.ONE, weights.size(1)));
    Node spread =
        expand(grouped, List.of(groups, weights.size(0).floorDiv(groups), weights.size(1)));
    return reshape(spread, withOnes(weights.shape().subList(0, 2), weights.rank()));
  }

  /** Returns the kernel's bias, or zeros if it has none. */
  Node bias() {
    return kernel.operands().size() > 2 ? kernel.operand(2) : perOutput(Node.literal(0));
  }

  private static List<Dim> withOnes(List<Dim> leading, int rank) {
    return Lists.concat(leading, Collections.nCopies(rank - leading.size(), Dim.ONE));
  }

  private static Node reshape(Node x, List<Dim> shape) {
    return Node.call(OpCall.reshape(shape), x);
  }

  private static Node expand(Node x, List<Dim> shape) {
    return Node.call(OpCall.of(Movement.EXPAND).with(Attributes.SHAPE, shape), x);
  }
}
