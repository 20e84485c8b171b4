package dev.ingot.patterns;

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
  public UnsoundRewriteException(String place, String rule, String difference) {
    super(place + ": rule " + rule + " " + difference);
    this.rule = rule;
  }

  /** Returns the name of the rule at fault. */
  public String rule() {
    return rule;
  }
}
