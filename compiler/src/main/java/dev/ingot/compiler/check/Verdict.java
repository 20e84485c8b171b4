package dev.ingot.compiler.check;

/**
 * The result of checking one test folder.
 *
 * @param reason on one line, why it did not pass or on what condition it did; or empty
 */
public record Verdict(Outcome outcome, String name, String reason) {
  /** How a check ends. */
  public enum Outcome {
    PASS,
    /** The model compiled, and then gave a wrong result or none. */
    FAIL,
    /** Ingot refused the model or its data, and said why. */
    UNSUPPORTED
  }

  public Verdict {
    reason = String.join(" ", reason.lines().map(String::strip).toList());
  }

  /** Returns the line that {@code ingot check} prints. */
  @Override
  public String toString() {
    return outcome + " " + name + (reason.isEmpty() ? "" : ": " + reason);
  }
}
