package dev.ingot.patterns.rewrite;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Stage;
import java.util.Locale;
import java.util.Optional;

/**
 * A rewrite that was made, or one that nearly was.
 *
 * @param number a rewrite's place among those applied, from 1; 0 for a near miss or for dead code
 * @param node the name of the node at which the rule was tried
 * @param place where the rule is defined, such as {@code fuse.pat:12}
 * @param reason what happened, or why it did not, in a user's words
 * @param guard the guard that failed, if one did
 * @param origin the source nodes that it concerns
 */
public record Remark(
    Stage stage,
    Outcome outcome,
    int number,
    String node,
    String rule,
    String place,
    String reason,
    Optional<String> guard,
    Origin origin) {

  /** Whether the graph changed. */
  public enum Outcome {
    APPLIED,
    REJECTED;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns a value's name as reasons write it. */
  public static String quote(Node node) {
    return "`" + node.name() + "`";
  }
}
