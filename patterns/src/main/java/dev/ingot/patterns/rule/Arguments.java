package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.patterns.rewrite.FoldingBudget;
import java.util.List;

/**
 * The evaluated arguments of a guard or a function. Their kinds were checked when the rule was
 * read.
 */
record Arguments(Graph graph, FoldingBudget budget, List<Object> items) {
  /** What an argument or a function's result is. */
  enum Kind {
    VALUE,
    ATTRIBUTE
  }

  Node value(int index) {
    return (Node) items.get(index);
  }

  /** Reads an argument as the attribute {@code like} would be read. */
  <T> T attribute(int index, Attribute<T> like) {
    return like.decode((AttributeValue) items.get(index));
  }
}
