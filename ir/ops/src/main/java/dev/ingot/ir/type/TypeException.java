package dev.ingot.ir.type;

import dev.ingot.tensor.IngotException;

/** Something is ill-typed. The message gives the cause, and whoever knows the place adds it. */
public final class TypeException extends IngotException {
  private static final long serialVersionUID = 1L;

  public TypeException(String message) {
    super(message);
  }
}
