package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.patterns.rewrite.FoldingBudget;
import java.util.HashSet;
import java.util.Set;

/**
 * What the guards and the replacement of a rule are evaluated in.
 *
 * @param redone the matched nodes whose work the replacement does again, as {@code k |> f} does
 */
record Scope(Graph graph, FoldingBudget budget, Capture capture, Set<Node> redone) {
  Scope(Graph graph, FoldingBudget budget, Capture capture) {
    this(graph, budget, capture, new HashSet<>());
  }
}
