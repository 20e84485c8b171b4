package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.type.TypeException;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/**
 * Evaluates what a rule computes from constants, for a guard or a function that needs the numbers.
 */
final class KnownOperands {
  private KnownOperands() {}

  /** Tells whether this is a constant, or a detached node that reads nothing but constants. */
  static boolean isKnown(Node node, Graph graph) {
    return (node.isConstant() || !graph.contains(node))
        && Walk.ancestry(List.of(node), graph::contains).stream()
            .allMatch(
                part ->
                    part.type().isStatic()
                        && part.operands().stream()
                            .allMatch(operand -> operand.isConstant() || !graph.contains(operand)));
  }

  /** Returns the elements of a node, if it is known and the budget pays for them. */
  static Optional<Tensor> valueOf(Node node, Arguments in) {
    return isKnown(node, in.graph()) && in.budget().lookAt(node).isEmpty()
        ? Optional.of(Evaluator.constant(node))
        : Optional.empty();
  }

  /** Returns the elements of a known node that is to become a constant, or makes a near miss. */
  static Tensor toKeep(Node node, FoldingBudget budget) {
    Optional<String> excess = budget.keep(node);
    if (excess.isPresent()) {
      throw new TypeException(excess.get());
    }
    return Evaluator.constant(node);
  }
}
