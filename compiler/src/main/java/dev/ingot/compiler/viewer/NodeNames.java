package dev.ingot.compiler.viewer;

import static java.util.stream.Collectors.groupingBy;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Rewords reasons for the page. A reason names values, as the text IR does, but a box shows its
 * node's name, and in an ONNX model the two differ.
 */
final class NodeNames {
  /** From a value's name to its node's, both in backquotes. */
  private final Map<String, String> wordings = new HashMap<>();

  /** Takes the graphs whose values the reasons name. Of two that have a value, the first counts. */
  NodeNames(List<Graph> graphs) {
    for (Graph graph : graphs) {
      graph.allNodes().stream().collect(groupingBy(Node::label)).values().forEach(this::add);
    }
  }

  /** Nodes of one name are told apart by their values. */
  private void add(List<Node> namesakes) {
    for (Node node : namesakes) {
      String value = quote(node.name());
      String label = quote(node.label());
      boolean clear = namesakes.size() == 1 || label.equals(value);
      wordings.putIfAbsent(value, clear ? label : label + " (" + value + ")");
    }
  }

  /** Replaces each value in backquotes by its node. A name may itself hold a backquote. */
  String reword(String reason) {
    StringBuilder reworded = new StringBuilder();
    int copied = 0;
    int open = reason.indexOf('`');
    while (open >= 0) {
      int close = reason.lastIndexOf('`');
      while (close > open && !wordings.containsKey(reason.substring(open, close + 1))) {
        close = reason.lastIndexOf('`', close - 1);
      }
      if (close > open) {
        reworded.append(reason, copied, open);
        reworded.append(wordings.get(reason.substring(open, close + 1)));
        copied = close + 1;
      }
      open = reason.indexOf('`', close + 1);
    }
    return reworded.append(reason, copied, reason.length()).toString();
  }

  private static String quote(String name) {
    return "`" + name + "`";
  }
}
