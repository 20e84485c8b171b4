package dev.ingot.tensor;

/** A model may well be valid, but it needs something that Ingot does not have. */
public final class UnsupportedException extends IngotException {
  private static final long serialVersionUID = 1L;

  public UnsupportedException(String message) {
    super(message);
  }
}
