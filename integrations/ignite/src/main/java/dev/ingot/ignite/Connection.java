package dev.ingot.ignite;

import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.Tls;
import dev.ingot.tensor.IngotException;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.cache.CacheException;
import javax.net.ssl.SSLContext;
import org.apache.ignite.IgniteException;
import org.apache.ignite.Ignition;
import org.apache.ignite.client.ClientCache;
import org.apache.ignite.client.ClientException;
import org.apache.ignite.client.IgniteClient;
import org.apache.ignite.client.SslMode;
import org.apache.ignite.cluster.ClusterNode;
import org.apache.ignite.configuration.ClientConfiguration;
import org.jspecify.annotations.Nullable;

/** A worker's link to the servers. It sends a failed request again, under the same id. */
final class Connection implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Connection.class.getName());

  /** A thin client gets only the text of a server's failure. */
  private static final Pattern LOST = Pattern.compile("partition\\w* (\\w+ )?ha(s|ve) been lost");

  private static final long PAUSE_MILLIS = 500;

  /** How far the clocks of workers and servers may differ. */
  private static final long SKEW_MILLIS = TimeUnit.HOURS.toMillis(1);

  private final Servers servers;
  private final IgniteClient client;
  private final Deque<Lane> idle = new ConcurrentLinkedDeque<>();
  private final long requestLifeMillis;
  private volatile boolean closed;

  Connection(Servers servers) {
    this.servers = servers;
    // Within one attempt, the client may itself try each address.
    long attempt = servers.requestTimeout().plus(servers.connectTimeout()).toMillis();
    this.requestLifeMillis =
        SKEW_MILLIS + (servers.retries() + 1L) * servers.addresses().size() * attempt;
    ClientConfiguration configuration = configure(servers);
    long deadline = System.nanoTime() + servers.connectTimeout().toNanos();
    this.client = retrying("cannot connect", deadline, () -> Ignition.startClient(configuration));
    try {
      if (!ask(IgniteClient::cacheNames).contains(Caches.SPECS)) {
        throw new IngotException(
            this + ": these are no Ingot servers of protocol version " + Caches.VERSION);
      }
      checkJoined();
    } catch (RuntimeException failure) {
      client.close();
      throw failure;
    }
  }

  /** Servers that do not know of each other would each keep tables of their own, with no backup. */
  private void checkJoined() {
    if (servers.addresses().size() == 1) {
      return;
    }
    Set<UUID> joined = new HashSet<>();
    for (String address : servers.addresses()) {
      List<UUID> seen = serversSeenBy(address);
      if (!joined.isEmpty() && !seen.isEmpty() && Collections.disjoint(joined, seen)) {
        throw new IngotException(
            "%s: %s has not joined the others; start each with --servers and the addresses of all"
                .formatted(this, address));
      }
      joined.addAll(seen);
    }
  }

  /** A server that is down sees none. */
  private List<UUID> serversSeenBy(String address) {
    try (IgniteClient one = Ignition.startClient(configure(servers).setAddresses(address))) {
      return one.cluster().forServers().nodes().stream().map(ClusterNode::id).toList();
    } catch (ClientException down) {
      return List.of();
    }
  }

  private static ClientConfiguration configure(Servers servers) {
    ClientConfiguration configuration =
        new ClientConfiguration()
            .setAddresses(servers.addresses().toArray(String[]::new))
            .setClusterDiscoveryEnabled(false)
            .setHandshakeTimeout((int) servers.connectTimeout().toMillis())
            .setRequestTimeout((int) servers.requestTimeout().toMillis())
            .setReconnectThrottlingPeriod(0);
    SSLContext context = servers.tls().map(Tls::context).orElse(null);
    return context == null
        ? configuration
        : configuration.setSslMode(SslMode.REQUIRED).setSslContextFactory(() -> context);
  }

  /** Sends a request that is safe to repeat. */
  <T extends @Nullable Object> T ask(Function<IgniteClient, T> request) {
    if (closed) {
      throw new IngotException("the table store is closed");
    }
    return retrying("a request failed", System.nanoTime(), () -> request.apply(client));
  }

  /** Returns the value of a cell in the shared cache. */
  byte @Nullable [] valueOf(String key) {
    return Cell.valueOf(ask(ignite -> cells(ignite, Caches.SHARED).get(key)));
  }

  /** Applies an operation to a cell in the shared cache, and returns its answer. */
  @Nullable Object apply(String key, Operation operation, Object... arguments) {
    return applyAll(Caches.SHARED, Set.of(key), operation, arguments).get(key);
  }

  /** Applies an operation to each cell once, and returns the answers that there are. */
  Map<Object, Object> applyAll(
      String cache, Set<?> keys, Operation operation, Object... arguments) {
    if (keys.isEmpty()) {
      return Map.of();
    }
    Lane lane = Objects.requireNonNullElseGet(idle.poll(), Lane::new);
    try {
      Object[] request = Once.request(lane.next(requestLifeMillis), operation, arguments);
      return ask(
          ignite -> {
            Map<Object, Object> answers = new HashMap<>();
            cells(ignite, cache)
                .invokeAll(keys, new Once(), request)
                .forEach((key, answer) -> answers.put(key, answer.get()));
            return answers;
          });
    } finally {
      idle.push(lane);
    }
  }

  static ClientCache<Object, byte[]> cells(IgniteClient ignite, String cache) {
    return ignite.cache(cache);
  }

  /** Tries until both the retries and the time up to {@code deadline} are used up. */
  private <T extends @Nullable Object> T retrying(String what, long deadline, Supplier<T> attempt) {
    for (int failures = 1; ; failures++) {
      try {
        return attempt.get();
      } catch (ClientException | CacheException | IgniteException failure) {
        if (failures > servers.retries() && System.nanoTime() - deadline >= 0) {
          throw new IngotException(this + ": " + what + ": " + reason(failure), failure);
        }
        LOG.log(System.Logger.Level.DEBUG, () -> this + ": " + what + ", and is retried", failure);
        pause(PAUSE_MILLIS * Math.min(failures, 4));
      }
    }
  }

  private static String reason(Throwable failure) {
    String message = Causes.root(failure);
    if (message.startsWith("Channel is closed")) {
      return "a server hung up, as it does when it stops or wants another TLS certificate";
    }
    if (LOST.matcher(message).find()) {
      return "rows were lost together with their backup; restart the servers and load a save";
    }
    return message;
  }

  private void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngotException(this + ": a request was interrupted", e);
    }
  }

  @Override
  public void close() {
    closed = true;
    client.close();
  }

  @Override
  public String toString() {
    return "the servers at " + String.join(", ", servers.addresses());
  }
}
