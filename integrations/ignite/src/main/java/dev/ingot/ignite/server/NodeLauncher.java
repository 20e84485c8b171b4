package dev.ingot.ignite.server;

import java.util.Map;
import org.apache.ignite.Ignite;
import org.apache.ignite.Ignition;
import org.apache.ignite.configuration.IgniteConfiguration;
import org.jspecify.annotations.Nullable;

/** Starts nodes with the system properties that switch off Ignite's own network calls. */
final class NodeLauncher {
  private static final Map<String, String> PROPERTIES =
      Map.of(
          "IGNITE_UPDATE_NOTIFIER", "false",
          "IGNITE_NO_ASCII", "true",
          "IGNITE_QUIET", "false",
          "IGNITE_PERFORMANCE_SUGGESTIONS_DISABLED", "true",
          "IGNITE_MBEANS_DISABLED", "true");

  /**
   * Without this, a node pings each of its machine's interfaces and asks DNS for its own name. It
   * is also the default address of any node in the process, so it is set only while one starts.
   */
  private static final String LOCAL_HOST = "IGNITE_LOCAL_HOST";

  private static final Object LOCK = new Object();
  private static int starting;
  private static @Nullable String formerLocalHost;

  private NodeLauncher() {}

  static Ignite start(IgniteConfiguration configuration) {
    synchronized (LOCK) {
      PROPERTIES.forEach(System::setProperty);
      if (starting++ == 0) {
        formerLocalHost = System.setProperty(LOCAL_HOST, "127.0.0.1");
      }
    }
    try {
      return Ignition.start(configuration);
    } finally {
      synchronized (LOCK) {
        if (--starting == 0) {
          System.getProperties().compute(LOCAL_HOST, (name, ours) -> formerLocalHost);
        }
      }
    }
  }
}
