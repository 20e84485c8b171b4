package dev.ingot.ignite;

/** Words Ignite's failures, whose cause lies several exceptions deep. */
final class Causes {
  private Causes() {}

  /** Returns the first line of the deepest message. */
  static String root(Throwable failure) {
    String message = failure.toString();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      message = cause.getMessage() == null ? message : cause.getMessage();
    }
    return message.lines().findFirst().orElse(message);
  }
}
