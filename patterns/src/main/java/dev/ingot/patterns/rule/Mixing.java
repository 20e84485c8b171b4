package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import java.util.List;

/** Applies the weights of a 1 × 1 convolution to the weights or the bias of the one before it. */
final class Mixing {
  private Mixing() {}

  /** Tells whether the mixed weights are fewer than {@code mixer} and {@code rows} together. */
  static boolean savesProducts(TensorType mixer, TensorType rows) {
    if (mixer.rank() == 0 || rows.rank() == 0) {
      return false;
    }
    Dim mixed = rows.withSize(0, mixer.size(0)).elementCount();
    return mixer.elementCount().plus(rows.elementCount()).isAtLeast(mixed.plus(1));
  }

  /**
   * Returns the product of {@code mixer} with the first axis of {@code rows}. Constants are
   * multiplied here, since a matmul that the folding pass finds too long would stay in each call.
   */
  static Node of(Node mixer, Node rows, Arguments in) {
    if (mixer.type().rank() < 2 || rows.type().rank() == 0) {
      throw new TypeException(mixer + " has no columns for the rows of " + rows);
    }
    Node product = Node.call(Matmul.MATMUL, matrix(mixer), matrix(rows));
    Node mixed =
        Node.call(OpCall.reshape(rows.type().withSize(0, mixer.type().size(0)).shape()), product);
    return KnownOperands.isKnown(mixed, in.graph())
        ? Node.constant(KnownOperands.toKeep(mixed, in.budget()))
        : mixed;
  }

  private static Node matrix(Node value) {
    TensorType type = value.type();
    return Node.call(
        OpCall.reshape(List.of(type.size(0), type.withSize(0, Dim.ONE).elementCount())), value);
  }
}
