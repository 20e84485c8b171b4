package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/**
 * Evaluates what a rule computes from constants, for a guard or a function that needs the numbers.
 */
final class Constants {
  private Constants() {}

  /** Returns the elements of a constant, or of a detached node that reads nothing but constants. */
  static Optional<Tensor> valueOf(Node node, Graph graph) {
    boolean known =
        Walk.ancestry(List.of(node), graph::contains).stream()
            .flatMap(part -> part.operands().stream())
            .allMatch(operand -> operand.isConstant() || !graph.contains(operand));
    return known && (node.isConstant() || !graph.contains(node))
        ? Optional.of(Evaluator.constant(node))
        : Optional.empty();
  }
}
