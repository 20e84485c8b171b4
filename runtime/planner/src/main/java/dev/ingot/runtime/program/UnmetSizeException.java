package dev.ingot.runtime.program;

import dev.ingot.tensor.IngotException;

/**
 * Says that a node cannot take the sizes of a call. It names no input, since a recording sees other
 * inputs than the caller has given.
 */
public final class UnmetSizeException extends IngotException {
  private static final long serialVersionUID = 1L;

  public UnmetSizeException(String need, String numbers) {
    super(need + ": " + numbers);
  }
}
