package dev.ingot.ignite;

import dev.ingot.runtime.table.Tls;
import dev.ingot.runtime.table.storage.Endpoint;
import dev.ingot.runtime.table.storage.NodeSettings;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.ignite.configuration.ClientConnectorConfiguration;
import org.apache.ignite.configuration.DataRegionConfiguration;
import org.apache.ignite.configuration.DataStorageConfiguration;
import org.apache.ignite.configuration.IgniteConfiguration;
import org.apache.ignite.spi.communication.tcp.TcpCommunicationSpi;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;
import org.apache.ignite.spi.discovery.tcp.ipfinder.vm.TcpDiscoveryVmIpFinder;

/**
 * Ignite's settings for a server. It listens on three ports of one address and on nothing else, and
 * finds its peers from a list, never by multicast.
 */
final class NodeConfiguration {
  private static final int DISCOVERY_OFFSET = 1;
  private static final int COMMUNICATION_OFFSET = 2;
  private static final long INITIAL_MEMORY_BYTES = 32 << 20;

  private NodeConfiguration() {}

  static IgniteConfiguration of(NodeSettings options, Path workFolder) {
    Endpoint address = options.address();
    IgniteConfiguration node =
        new IgniteConfiguration()
            .setIgniteInstanceName("ingot-" + UUID.randomUUID())
            .setLocalHost(address.host())
            .setWorkDirectory(workFolder.toString())
            .setGridLogger(new IgniteLog())
            .setMetricsLogFrequency(0)
            .setConnectorConfiguration(null)
            .setClientConnectorConfiguration(forWorkers(options))
            .setDiscoverySpi(discovery(options))
            .setCommunicationSpi(
                new TcpCommunicationSpi()
                    .setLocalPort(address.port() + COMMUNICATION_OFFSET)
                    .setLocalPortRange(0))
            .setDataStorageConfiguration(memory(options))
            .setCacheConfiguration(Caches.configurations());
    SSLContext context = options.tls().map(Tls::context).orElse(null);
    // With this, peers must show certificates on both of their ports.
    return context == null ? node : node.setSslContextFactory(() -> context);
  }

  private static ClientConnectorConfiguration forWorkers(NodeSettings options) {
    return new ClientConnectorConfiguration()
        .setHost(options.address().host())
        .setPort(options.address().port())
        .setPortRange(0)
        .setJdbcEnabled(false)
        .setOdbcEnabled(false)
        .setSslEnabled(options.tls().isPresent())
        .setSslClientAuth(options.tls().isPresent());
  }

  private static TcpDiscoverySpi discovery(NodeSettings options) {
    TcpDiscoveryVmIpFinder finder = new TcpDiscoveryVmIpFinder();
    finder.setAddresses(
        Stream.concat(Stream.of(options.address()), options.peers().stream())
            .map(peer -> peer.toString(DISCOVERY_OFFSET))
            .distinct()
            .toList());
    return new TcpDiscoverySpi()
        .setLocalPort(options.address().port() + DISCOVERY_OFFSET)
        .setLocalPortRange(0)
        .setIpFinder(finder);
  }

  private static DataStorageConfiguration memory(NodeSettings options) {
    DataRegionConfiguration region =
        new DataRegionConfiguration().setName("tables").setInitialSize(INITIAL_MEMORY_BYTES);
    options.memoryBytes().ifPresent(region::setMaxSize);
    return new DataStorageConfiguration().setDefaultDataRegionConfiguration(region);
  }
}
