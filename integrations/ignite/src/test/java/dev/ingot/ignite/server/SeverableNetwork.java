package dev.ingot.ignite.server;

import dev.ingot.ignite.LocalServers;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.NodeSettings;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.ignite.IgniteException;
import org.apache.ignite.cluster.ClusterNode;
import org.apache.ignite.lang.IgniteInClosure;
import org.apache.ignite.plugin.extensions.communication.Message;
import org.apache.ignite.spi.IgniteSpiOperationTimeoutException;
import org.apache.ignite.spi.IgniteSpiOperationTimeoutHelper;
import org.apache.ignite.spi.communication.tcp.TcpCommunicationSpi;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;

/**
 * Servers in this process, on a network that can be cut in two. Workers still reach all of them.
 * Discovery is refused at once, so that Ignite gives the other side up while leases still hold.
 */
final class SeverableNetwork implements AutoCloseable {
  private static final Duration LEASE = Duration.ofSeconds(2);

  private record Wire(int from, int to) {}

  final LocalServers cluster;
  private final Map<Integer, IgniteServer> servers = new HashMap<>();
  private final Map<Socket, Wire> sockets = new HashMap<>();
  private volatile Set<Integer> isolated = Set.of();

  SeverableNetwork(LocalServers cluster) {
    this.cluster = cluster;
  }

  IgniteServer start(int index) {
    NodeSettings settings =
        new NodeSettings(
            cluster.addresses.get(index),
            cluster.addresses,
            Optional.empty(),
            false,
            OptionalLong.empty());
    Network network = new Network(new Discovery(index), new Communication(index), LEASE);
    servers.put(index, new IgniteServer(settings, network));
    return servers.get(index);
  }

  void stop(int index) {
    servers.remove(index).close();
  }

  void awaitBalance() throws InterruptedException {
    LocalServers.await(
        () ->
            servers.values().stream()
                .map(IgniteServer::status)
                .allMatch(status -> status.balanced() && status.servers() == servers.size()));
  }

  String awaitRefusal(int index) throws InterruptedException {
    LocalServers.await(() -> servers.get(index).status().refusal().isPresent());
    return servers.get(index).status().refusal().orElseThrow();
  }

  /** Cuts these servers off from the rest. With none, it heals the network. */
  synchronized void isolate(Integer... indices) throws IOException {
    isolated = Set.of(indices);
    for (Map.Entry<Socket, Wire> socket : sockets.entrySet()) {
      if (isCut(socket.getValue())) {
        socket.getKey().close();
      }
    }
  }

  private boolean isCut(Wire wire) {
    return isolated.contains(wire.from()) != isolated.contains(wire.to());
  }

  private int indexOf(int port) {
    return cluster.addresses.stream().map(Endpoint::port).toList().indexOf(port);
  }

  @Override
  public void close() {
    new ArrayList<>(servers.keySet()).forEach(this::stop);
  }

  private final class Discovery extends TcpDiscoverySpi {
    private final int from;

    Discovery(int from) {
      this.from = from;
    }

    @Override
    protected Socket openSocket(
        Socket socket, InetSocketAddress to, IgniteSpiOperationTimeoutHelper timeout)
        throws IOException, IgniteSpiOperationTimeoutException {
      Wire wire = new Wire(from, indexOf(to.getPort() - 1));
      synchronized (SeverableNetwork.this) {
        if (isCut(wire)) {
          socket.close();
          throw new ConnectException("the network is cut");
        }
        sockets.put(socket, wire);
      }
      return super.openSocket(socket, to, timeout);
    }
  }

  private final class Communication extends TcpCommunicationSpi {
    private final int from;

    Communication(int from) {
      this.from = from;
    }

    @Override
    public void sendMessage(ClusterNode to, Message message, IgniteInClosure<IgniteException> ack) {
      List<Endpoint> addresses = Nodes.endpointsOf(to);
      if (!isCut(new Wire(from, indexOf(addresses.get(0).port())))) {
        super.sendMessage(to, message, ack);
      }
    }
  }
}
