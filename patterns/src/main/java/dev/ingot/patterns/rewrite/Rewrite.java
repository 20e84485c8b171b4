package dev.ingot.patterns.rewrite;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Op;
import java.util.stream.Stream;

/** Something that proposes patches: a rule, or a pass in Java. It never changes a graph itself. */
public interface Rewrite {
  String name();

  /** Returns where it is defined, such as {@code post-ops.pat:4}. */
  default String place() {
    return getClass().getSimpleName() + ".java";
  }

  /** Tells whether a call of {@code op} can be the root of a match. */
  boolean startsAt(Op op);

  /**
   * Returns each way in which it fits, or nearly fits, at {@code root}, best first. It computes a
   * constant of many elements only if {@code budget} pays for that.
   */
  Stream<Match> propose(Graph graph, Node root, FoldingBudget budget);
}
