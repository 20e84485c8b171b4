package dev.ingot.tensor;

/**
 * A call has met a value that a node cannot take, such as an index that is out of range. The model
 * is sound, and may well take other inputs of the same shapes.
 */
public final class RefusedValueException extends IngotException {
  private static final long serialVersionUID = 1L;

  public RefusedValueException(String message) {
    super(message);
  }

  public RefusedValueException(String message, Throwable cause) {
    super(message, cause);
  }
}
