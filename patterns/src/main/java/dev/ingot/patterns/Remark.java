package dev.ingot.patterns;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jetbrains.annotations.ApiStatus;

/**
 * A rewrite that was made, or one that nearly was.
 *
 * @param number a rewrite's place among those applied, from 1; 0 for a near miss or for dead code
 * @param node the name of the node at which the rule was tried
 * @param place where the rule is defined, such as {@code post-ops.pat:4}
 * @param reason what happened, or why it did not, in a user's words
 * @param guard the guard that failed, if one did
 * @param origin for Ingot itself; {@link #sources} has its names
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

  /**
   * @hidden
   */
  @ApiStatus.Internal
  public Remark {}

  /** Returns the names of the source nodes that it concerns. */
  public List<String> sources() {
    return origin.names();
  }

  /**
   * @hidden
   */
  @ApiStatus.Internal
  @Override
  public Origin origin() {
    return origin;
  }

  /**
   * Returns a value's name as reasons write it.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public static String quote(Node node) {
    return "`" + node.name() + "`";
  }
}
