package dev.ingot.executor.train.step;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Loss;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.type.TensorType;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The loss op that a job's loss is, or is the mean of, with what it compares.
 *
 * @param truth the op's second operand
 * @param label the input that {@code truth} is, or is a cast or a reshape of
 */
public record SupervisedLoss(Loss op, Node prediction, Node truth, Optional<Node> label) {
  /** Returns nothing for a loss that the graph computes in another way. */
  static Optional<SupervisedLoss> of(Node loss) {
    Node terms = loss;
    while (keepsElements(terms) || terms.is(Reduce.REDUCE_MEAN) || terms.is(Reduce.REDUCE_SUM)) {
      terms = terms.operand(0);
    }
    if (!(terms.plainCall().map(OpCall::op).orElse(null) instanceof Loss op)) {
      return Optional.empty();
    }
    Node source = terms.operand(1);
    while (keepsElements(source)) {
      source = source.operand(0);
    }
    Optional<Node> label =
        Optional.of(source).filter(node -> node.definition() instanceof Definition.Input);
    return Optional.of(new SupervisedLoss(op, terms.operand(0), terms.operand(1), label));
  }

  /** Returns how many classes the prediction tells apart, if each example is of one. */
  public OptionalInt classes() {
    TensorType logits = prediction.type();
    if (op == Loss.SQUARED_ERROR || label.isEmpty() || !isOneForEachExample(truth.type())) {
      return OptionalInt.empty();
    }
    if (op == Loss.SIGMOID_CROSS_ENTROPY) {
      return isOneForEachExample(logits) ? OptionalInt.of(2) : OptionalInt.empty();
    }
    return logits.size(-1).isConstant()
        ? OptionalInt.of(Math.toIntExact(logits.size(-1).value()))
        : OptionalInt.empty();
  }

  private static boolean isOneForEachExample(TensorType type) {
    return type.rank() > 0 && type.shape().stream().skip(1).allMatch(size -> size.is(1));
  }

  private static boolean keepsElements(Node node) {
    return node.is(Movement.RESHAPE) || node.is(Movement.IDENTITY) || node.is(Conversion.CAST);
  }
}
