package dev.ingot.runtime.aot;

/** Tells that a plan depends on more than a jar can know, or holds more than plain values. */
final class UnstorablePlanException extends RuntimeException {
  private static final long serialVersionUID = 1;

  UnstorablePlanException(String reason) {
    super(reason);
  }
}
