package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.Caches;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.NodeSettings;
import dev.ingot.runtime.table.Tls;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.apache.ignite.configuration.ClientConnectorConfiguration;
import org.apache.ignite.configuration.DataRegionConfiguration;
import org.apache.ignite.configuration.DataStorageConfiguration;
import org.apache.ignite.configuration.ExecutorConfiguration;
import org.apache.ignite.configuration.IgniteConfiguration;
import org.apache.ignite.configuration.ThinClientConfiguration;
import org.apache.ignite.events.EventType;
import org.apache.ignite.plugin.segmentation.SegmentationPolicy;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;
import org.apache.ignite.spi.discovery.tcp.ipfinder.vm.TcpDiscoveryVmIpFinder;

/**
 * Ignite's settings for a server. It listens on three ports of one address and on nothing else, and
 * finds its peers from a list, never by multicast.
 */
final class NodeConfiguration {
  static final String REGION = "tables";
  static final String HEARTBEAT_POOL = "heartbeats";

  /** A request holds a thread while it waits for other servers. */
  private static final int MIN_REQUEST_THREADS = 32;

  private static final int DISCOVERY_OFFSET = 1;
  private static final int COMMUNICATION_OFFSET = 2;
  private static final long INITIAL_MEMORY_BYTES = 32 << 20;

  private NodeConfiguration() {}

  static IgniteConfiguration of(NodeSettings options, Network network, Path workFolder) {
    Endpoint address = options.address();
    IgniteConfiguration node =
        new IgniteConfiguration()
            .setIgniteInstanceName("ingot-" + UUID.randomUUID())
            .setUserAttributes(Nodes.attributes(address))
            .setWorkDirectory(workFolder.toString())
            .setGridLogger(new IgniteLog())
            .setMetricsLogFrequency(0)
            .setConnectorConfiguration(null)
            .setClientConnectorConfiguration(forWorkers(options))
            .setPublicThreadPoolSize(
                Math.max(MIN_REQUEST_THREADS, Runtime.getRuntime().availableProcessors()))
            .setExecutorConfiguration(new ExecutorConfiguration(HEARTBEAT_POOL).setSize(2))
            .setIncludeEventTypes(EventType.EVT_NODE_SEGMENTED)
            // A server that the others have given up stays, to tell why it refuses requests.
            .setSegmentationPolicy(SegmentationPolicy.NOOP)
            .setDiscoverySpi(discovery(options, network.discovery()))
            .setCommunicationSpi(
                network
                    .communication()
                    .setLocalAddress(address.host())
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
        .setThinClientConfiguration(
            new ThinClientConfiguration().setMaxActiveComputeTasksPerConnection(Integer.MAX_VALUE))
        .setJdbcEnabled(false)
        .setOdbcEnabled(false)
        .setSslEnabled(options.tls().isPresent())
        .setSslClientAuth(options.tls().isPresent());
  }

  private static TcpDiscoverySpi discovery(NodeSettings options, TcpDiscoverySpi spi) {
    TcpDiscoveryVmIpFinder finder = new TcpDiscoveryVmIpFinder();
    finder.setAddresses(
        Stream.concat(Stream.of(options.address()), options.peers().stream())
            .map(peer -> peer.toString(DISCOVERY_OFFSET))
            .distinct()
            .toList());
    // Otherwise a server that reaches no other leaves the ring, though the quorum may be its own.
    spi.setConnectionRecoveryTimeout(0);
    return spi.setLocalAddress(options.address().host())
        .setLocalPort(options.address().port() + DISCOVERY_OFFSET)
        .setLocalPortRange(0)
        .setIpFinder(finder);
  }

  private static DataStorageConfiguration memory(NodeSettings options) {
    DataRegionConfiguration region =
        new DataRegionConfiguration().setName(REGION).setInitialSize(INITIAL_MEMORY_BYTES);
    options.memoryBytes().ifPresent(region::setMaxSize);
    return new DataStorageConfiguration().setDefaultDataRegionConfiguration(region);
  }
}
