package dev.ingot.runtime.lowering.emit;

/** A node needs a primitive, on a machine where oneDNN cannot be loaded. The planner handles it. */
public final class MissingPrimitiveException extends RuntimeException {
  private static final long serialVersionUID = 1;

  MissingPrimitiveException() {
    super("oneDNN cannot be loaded");
  }
}
