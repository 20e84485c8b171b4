package dev.ingot.patterns.rewrite;

import dev.ingot.ir.graph.Node;
import dev.ingot.patterns.Remark;
import java.util.Optional;

/** What a rewrite makes of a place where its pattern fits. */
public sealed interface Match {
  /** It has a patch, which the driver may still refuse. */
  record Found(Patch patch) implements Match {}

  /**
   * It is a near miss.
   *
   * @param partner the node that the root would have joined, if any
   * @param cause a clause in a user's words, such as "`h` is also a graph output"
   * @param guard the rule's guard that failed, if that is the cause
   */
  record Rejected(Optional<Node> partner, String cause, Optional<String> guard) implements Match {
    public Rejected(Optional<Node> partner, String cause) {
      this(partner, cause, Optional.empty());
    }

    public static Rejected apartFrom(Node partner, String cause) {
      return new Rejected(Optional.of(partner), cause);
    }

    public static Rejected alone(String cause) {
      return new Rejected(Optional.empty(), cause);
    }

    String reason(Node root) {
      return Remark.quote(root)
          + partner.map(node -> " stays apart from " + Remark.quote(node)).orElse(" stays as it is")
          + (": " + cause);
    }
  }
}
