package dev.ingot.ignite.server;

import java.lang.System.Logger.Level;
import org.apache.ignite.IgniteLogger;
import org.jspecify.annotations.Nullable;

/**
 * Sends Ignite's log to the platform's, all at debug level or below. Ignite warns of its own
 * defaults and reports each refused connection as an error, and a failure reaches a caller anyway.
 */
final class IgniteLog implements IgniteLogger {
  private static final System.Logger LOG = System.getLogger("dev.ingot.ignite");

  @Override
  public IgniteLogger getLogger(Object category) {
    return this;
  }

  @Override
  public void trace(String message) {}

  @Override
  public void debug(String message) {}

  @Override
  public void info(String message) {
    LOG.log(Level.TRACE, message);
  }

  @Override
  public void warning(String message, @Nullable Throwable cause) {
    LOG.log(Level.DEBUG, message, cause);
  }

  @Override
  public void error(String message, @Nullable Throwable cause) {
    LOG.log(Level.DEBUG, message, cause);
  }

  @Override
  public boolean isTraceEnabled() {
    return false;
  }

  @Override
  public boolean isDebugEnabled() {
    return false;
  }

  @Override
  public boolean isInfoEnabled() {
    return LOG.isLoggable(Level.TRACE);
  }

  /** A quiet logger makes Ignite write to standard output instead. */
  @Override
  public boolean isQuiet() {
    return false;
  }

  @Override
  public @Nullable String fileName() {
    return null;
  }
}
