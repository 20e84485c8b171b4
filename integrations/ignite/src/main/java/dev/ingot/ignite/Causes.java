package dev.ingot.ignite;

import java.util.regex.Pattern;

/** Words Ignite's failures, whose cause lies several exceptions deep. */
final class Causes {
  private static final Pattern LOST = Pattern.compile("partition\\w* (\\w+ )?ha(s|ve) been lost");

  private Causes() {}

  /** Puts those of Ignite's messages that users meet into their words. */
  static String explain(String message) {
    if (message.startsWith("Channel is closed") || message.endsWith("server is closed")) {
      return "it hung up, as a server does when it stops or wants another TLS certificate";
    }
    if (LOST.matcher(message).find()) {
      return "rows were lost together with their backup; restart the servers and load a save";
    }
    return message;
  }

  /** Returns the first line of the deepest message. */
  static String root(Throwable failure) {
    String message = failure.toString();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      message = cause.getMessage() == null ? message : cause.getMessage();
    }
    return message.lines().findFirst().orElse(message);
  }
}
