package dev.ingot.compiler.numerics;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import java.util.List;
import java.util.StringJoiner;

/** Puts many cases into one graph, so that they share a compilation. */
final class CaseGraph {
  private CaseGraph() {}

  /** Returns a graph with an output for each expression, after the statements that they share. */
  static Graph of(String inputs, String shared, List<String> expressions) {
    StringJoiner outputs = new StringJoiner(", ");
    StringJoiner body = new StringJoiner("\n").add(shared);
    for (int i = 0; i < expressions.size(); i++) {
      outputs.add(output(i));
      body.add(output(i) + " = " + expressions.get(i));
    }
    return GraphParser.parse("graph cases(%s) -> (%s) {\n%s\n}".formatted(inputs, outputs, body));
  }

  static String output(int index) {
    return "y" + index;
  }
}
