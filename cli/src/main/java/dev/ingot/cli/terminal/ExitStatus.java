package dev.ingot.cli.terminal;

/** The exit statuses of the command. */
public final class ExitStatus {
  public static final int SUCCESS = 0;

  /** A comparison failed. */
  public static final int MISMATCH = 1;

  public static final int BAD_INPUT = 2;

  /** A fault in Ingot itself. */
  public static final int FAULT = 3;

  private ExitStatus() {}
}
