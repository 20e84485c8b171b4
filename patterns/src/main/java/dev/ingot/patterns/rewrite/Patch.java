package dev.ingot.patterns.rewrite;

import dev.ingot.ir.graph.Node;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A proposed change to a graph.
 *
 * @param replacements for each root, the node to stand in its place: a detached one, or an old one
 * @param swallowed other nodes whose work the replacements take over, and which must then go
 * @param kept other nodes whose definition the patch relies on, but which stay
 */
public record Patch(Map<Node, Node> replacements, List<Node> swallowed, List<Node> kept) {
  public Patch {
    replacements = Collections.unmodifiableMap(new LinkedHashMap<>(replacements));
    swallowed = List.copyOf(swallowed);
    kept = List.copyOf(kept);
  }

  public static Patch replacing(Node root, Node replacement) {
    return new Patch(Map.of(root, replacement), List.of(), List.of());
  }

  /** Tells whether the patch depends on how {@code node} is computed, not just on its value. */
  boolean looksInto(Node node) {
    return replacements.containsKey(node) || swallowed.contains(node) || kept.contains(node);
  }
}
