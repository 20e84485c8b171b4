package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ignite.protocol.Caches;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.NodeSettings;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.ServerOptions;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableServer;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.table.Tls;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.net.ssl.SSLSocket;
import org.apache.ignite.Ignite;
import org.apache.ignite.Ignition;
import org.apache.ignite.configuration.IgniteConfiguration;
import org.apache.ignite.events.CacheEvent;
import org.apache.ignite.events.EventType;
import org.apache.ignite.lang.IgnitePredicate;
import org.apache.ignite.spi.discovery.tcp.TcpDiscoverySpi;
import org.apache.ignite.spi.discovery.tcp.ipfinder.vm.TcpDiscoveryVmIpFinder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerTest {
  private static final String PASSWORD = "for-tests";
  private static final Endpoint LOOPBACK = Endpoint.parse(ServerOptions.DEFAULT_ADDRESS);

  @TempDir Path folder;

  /** Only options are made here. Nothing binds or connects to these addresses. */
  @ParameterizedTest
  @ValueSource(strings = {"0.0.0.0:10800", "[::]:10800", "192.0.2.1:10800"})
  void needsTlsOrAWaiverBeyondLoopback(String text) {
    Endpoint open = Endpoint.parse(text);
    assertThatThrownBy(() -> plain(open, List.of()))
        .hasMessageStartingWith(text + " is not on loopback, so the server needs TLS");
    assertThatThrownBy(() -> plain(LOOPBACK, List.of(open)))
        .hasMessageStartingWith(text + " is not on loopback");
    Optional<Tls> tls = Optional.of(new Tls(folder, folder, PASSWORD));
    OptionalLong memory = OptionalLong.empty();
    assertThat(new NodeSettings(open, List.of(), tls, false, memory).toString())
        .doesNotContain(PASSWORD);
    assertThat(new NodeSettings(open, List.of(), Optional.empty(), true, memory).insecure())
        .isTrue();
  }

  @Test
  void findsPeersByItsListAloneAndNeverCallsHome() {
    LocalServers.shared();
    IgniteConfiguration node = Ignition.allGrids().get(0).configuration();
    assertThat(((TcpDiscoverySpi) node.getDiscoverySpi()).getIpFinder())
        .isExactlyInstanceOf(TcpDiscoveryVmIpFinder.class);
    assertThat(node.getConnectorConfiguration()).isNull();
    assertThat(node.getLocalHost()).isEqualTo("127.0.0.1");
    assertThat(node.getDiscoverySpi().getLocalNode().hostNames()).isEmpty();
    assertThat(System.getProperty("IGNITE_LOCAL_HOST")).isNull();
    assertThat(System.getProperty("IGNITE_UPDATE_NOTIFIER")).isEqualTo("false");
  }

  @Test
  void letsInOnlyTrustedCertificatesAndStopsAfterAFlush() throws Exception {
    Tls trusted = certificates("trusted");
    certificates("stranger");
    Tls stranger =
        new Tls(folder.resolve("stranger.p12"), folder.resolve("trusted-trust.p12"), PASSWORD);
    LocalServers cluster = new LocalServers(1);
    Endpoint address = cluster.addresses.get(0);
    Servers impatient = cluster.all().withRetries(0).withConnectTimeout(Duration.ofMillis(500));
    ServerOptions options = LocalServers.options(address, List.of()).withTls(trusted);
    try (TableServer server = TableServer.start(options)) {
      for (Servers refused : List.of(impatient, impatient.withTls(stranger))) {
        assertThatThrownBy(() -> TableStore.connect(refused))
            .hasMessageStartingWith("the servers at " + address + ": cannot connect");
      }
      for (int port = address.port(); port < address.port() + 3; port++) {
        assertThat(shakesHands(trusted, port)).as("port %d", port).isTrue();
        assertThat(shakesHands(stranger, port)).as("port %d", port).isFalse();
      }
      try (TableStore store = TableStore.connect(cluster.all().withTls(trusted))) {
        var pushed = store.sparse("t", 1).pushAsync(new Push(1, 1).add(1, 1, 1));
        assertThat(server.awaitStop(Duration.ZERO)).isFalse();
        store.stopServers();
        assertThat(server.awaitStop(Duration.ofMinutes(1))).isTrue();
        assertThat(pushed).isCompleted();
      }
    }
  }

  @Test
  void refusesServersThatHaveNotJoinedEachOther() {
    Endpoint member = LocalServers.shared().addresses.get(0);
    Endpoint alone = new LocalServers(1).addresses.get(0);
    try (TableServer server = TableServer.start(LocalServers.options(alone, List.of()))) {
      assertThat(server.status().servers()).isOne();
      assertThatThrownBy(
              () -> TableStore.connect(Servers.at(List.of(member.toString(), alone.toString()))))
          .hasMessageContaining(alone + " has not joined the others");
    }
  }

  @Test
  void refusesMoreRowsWhenItIsFullAndKeepsThoseThatItHas() {
    LocalServers cluster = new LocalServers(1);
    ServerOptions small =
        LocalServers.options(cluster.addresses.get(0), List.of()).withMemory(64 << 20);
    try (TableServer server = TableServer.start(small);
        TableStore store = TableStore.connect(cluster.all().withRetries(0))) {
      SparseTable table = store.sparse("wide", 4000);
      AtomicLong rows = new AtomicLong();
      Runnable pushRows =
          () -> {
            Push push = new Push(4000, 1);
            LongStream.range(0, 100).forEach(i -> push.add(rows.get() + i, 1, new float[4000]));
            table.push(push);
            rows.addAndGet(100);
          };
      assertThatThrownBy(() -> IntStream.range(0, 1000).forEach(i -> pushRows.run()))
          .hasMessageContaining("the store is full");
      assertThat(table.keys()).hasSize(rows.intValue()).hasSizeGreaterThan(1000);
      assertThat(server.status().servers()).isOne();
      table.clear();
      pushRows.run();
    }
  }

  /** Batches that lock their keys in two orders stall until Ignite suspects a deadlock. */
  @Test
  void changesTheRowsOfABatchInTheOrderOfTheirKeys() {
    try (TableStore store = TableStore.connect(LocalServers.shared().all())) {
      SparseTable table = store.sparse("ordered", 2);
      String cache = Caches.rowsOf(table.name());
      Ignite primary =
          Ignition.allGrids().stream()
              .filter(node -> node.affinity(cache).isPrimary(node.cluster().localNode(), 0L))
              .findFirst()
              .orElseThrow();
      List<Long> changed = new CopyOnWriteArrayList<>();
      IgnitePredicate<CacheEvent> listener = put -> changed.add(put.<Long>key());
      primary.events().enableLocal(EventType.EVT_CACHE_OBJECT_PUT);
      primary.events().localListen(listener, EventType.EVT_CACHE_OBJECT_PUT);
      // These keys share a partition.
      table.push(Load.showOf(LongStream.range(0, 40).map(i -> (40 - i) * Caches.PARTITIONS)));
      primary.events().stopLocalListen(listener);
      assertThat(changed).hasSize(40).isSorted();
    }
  }

  /** In TLS 1.2, a client learns within the handshake that its certificate is refused. */
  private static boolean shakesHands(Tls tls, int port) {
    try (SSLSocket socket =
        (SSLSocket) tls.context().getSocketFactory().createSocket("127.0.0.1", port)) {
      socket.setEnabledProtocols(new String[] {"TLSv1.2"});
      socket.startHandshake();
      return true;
    } catch (IOException refused) {
      return false;
    }
  }

  /** Makes a key that has signed itself, and a trust store with only its certificate. */
  private Tls certificates(String name) throws Exception {
    Path keys = folder.resolve(name + ".p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    Process tool =
        new ProcessBuilder(
                keytool,
                "-J-XX:TieredStopAtLevel=1",
                "-genkeypair",
                "-keyalg",
                "EC",
                "-alias",
                name,
                "-dname",
                "CN=" + name,
                "-keystore",
                keys.toString(),
                "-storepass",
                PASSWORD)
            .start();
    assertThat(tool.waitFor()).isZero();
    KeyStore trust = KeyStore.getInstance("PKCS12");
    trust.load(null, null);
    trust.setCertificateEntry(
        name, KeyStore.getInstance(keys.toFile(), PASSWORD.toCharArray()).getCertificate(name));
    Path trustFile = folder.resolve(name + "-trust.p12");
    try (OutputStream out = Files.newOutputStream(trustFile)) {
      trust.store(out, PASSWORD.toCharArray());
    }
    return new Tls(keys, trustFile, PASSWORD);
  }

  private static NodeSettings plain(Endpoint address, List<Endpoint> peers) {
    return new NodeSettings(address, peers, Optional.empty(), false, OptionalLong.empty());
  }
}
