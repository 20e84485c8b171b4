package dev.ingot.ignite.server;

import java.time.Duration;
import org.apache.ignite.spi.communication.tcp.TcpCommunicationSpi;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;

/**
 * How one server reaches the others. A test brings its own, to cut the connections.
 *
 * @param lease how long a server serves without hearing from another. All must have the same.
 */
public record Network(
    TcpDiscoverySpi discovery, TcpCommunicationSpi communication, Duration lease) {
  /** Ignite takes as long to give up a silent server, so the lease adds little to a failover. */
  static final Duration LEASE = Duration.ofSeconds(10);

  public static Network tcp() {
    return new Network(new TcpDiscoverySpi(), new TcpCommunicationSpi(), LEASE);
  }
}
