package dev.ingot.patterns;

import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.tensor.IngotException;
import org.jetbrains.annotations.ApiStatus;

/** A checked rewrite changed a result. The message names the rule, the node and the difference. */
public final class UnsoundRewriteException extends IngotException {
  private static final long serialVersionUID = 1L;

  private final String rule;

  /**
   * @hidden
   */
  @ApiStatus.Internal
  public UnsoundRewriteException(Rewrite rewrite, String difference) {
    super(rewrite.place() + ": rule " + rewrite.name() + " " + difference);
    this.rule = rewrite.name();
  }

  /** Returns the name of the rule at fault. */
  public String rule() {
    return rule;
  }
}
