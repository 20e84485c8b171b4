package dev.ingot.ignite.protocol;

import java.util.regex.Pattern;

/** Turns Ignite's exceptions, whose cause lies several levels deep, into messages for users. */
public final class IgniteErrors {
  private static final Pattern LOST = Pattern.compile("partition\\w* (\\w+ )?ha(s|ve) been lost");

  private IgniteErrors() {}

  /** Rewrites those of Ignite's messages that users commonly meet. */
  public static String explain(String message) {
    if (message.startsWith("Channel is closed") || message.endsWith("server is closed")) {
      return "it hung up, as a server does when it stops or wants another TLS certificate";
    }
    if (LOST.matcher(message).find()) {
      return "rows were lost together with their backup; restart the servers and load a save";
    }
    return message;
  }

  /** Returns the first line of the deepest message. */
  public static String root(Throwable failure) {
    String message = failure.toString();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      message = cause.getMessage() == null ? message : cause.getMessage();
    }
    return message.lines().findFirst().orElse(message);
  }
}
