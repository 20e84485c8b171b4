package dev.ingot.ignite.protocol;

import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.Tls;
import java.util.EventListener;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLContext;
import org.apache.ignite.IgniteException;
import org.apache.ignite.Ignition;
import org.apache.ignite.client.ClientException;
import org.apache.ignite.client.ClientRetryReadPolicy;
import org.apache.ignite.client.IgniteClient;
import org.apache.ignite.client.SslMode;
import org.apache.ignite.configuration.ClientConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * A thin client of exactly one server. One client of several would keep a connection that has gone
 * silent, and send each retry there.
 */
public final class ServerClient implements AutoCloseable {
  /** How a server has answered a probe. */
  public sealed interface Health {
    /** The server has sent its report. */
    record Up(ServerReport report) implements Health {}

    /** The connection or the request has failed. */
    record Down(String reason) implements Health {}

    /** The server has not answered within the timeout for connecting. */
    record Silent() implements Health {}
  }

  private final ClientConfiguration configuration;
  private final long timeoutNanos;
  private volatile @Nullable IgniteClient client;
  private boolean closed;

  /** Takes the timeouts and the certificates from {@code settings}, and does not connect yet. */
  public ServerClient(String address, Servers settings, EventListener... listeners) {
    timeoutNanos = settings.connectTimeout().toNanos();
    configuration =
        new ClientConfiguration()
            .setAddresses(address)
            .setClusterDiscoveryEnabled(false)
            .setPartitionAwarenessEnabled(false)
            // Only a probe's first question is a read: it replaces a connection that has broken.
            .setRetryPolicy(new ClientRetryReadPolicy())
            .setReconnectThrottlingPeriod(0)
            .setHandshakeTimeout((int) settings.connectTimeout().toMillis())
            .setRequestTimeout((int) settings.connectTimeout().toMillis())
            // The default is the common pool, whose threads may all be waiting for these replies.
            .setAsyncContinuationExecutor(Runnable::run)
            .setEventListeners(listeners);
    SSLContext context = settings.tls().map(Tls::context).orElse(null);
    if (context != null) {
      configuration.setSslMode(SslMode.REQUIRED).setSslContextFactory(() -> context);
    }
  }

  /** Connects if need be, and asks the server for its report. One thread at a time may probe. */
  public Health probe() throws InterruptedException {
    long start = System.nanoTime();
    try {
      if (client == null) {
        keep(Ignition.startClient(configuration));
      }
      if (!connected().cacheNames().contains(Caches.SPECS)) {
        return new Health.Down("it is no Ingot server of protocol version " + Caches.VERSION);
      }
      Reply reply = send(Request.REPORT.encode(null)).get(timeoutNanos, TimeUnit.NANOSECONDS);
      return reply.answer() instanceof Object[] report
          ? new Health.Up(ServerReport.decode(report))
          : new Health.Down(Objects.requireNonNull(reply.failure()));
    } catch (ClientException | IgniteException | ExecutionException | TimeoutException failure) {
      return System.nanoTime() - start >= timeoutNanos
          ? new Health.Silent()
          : new Health.Down(IgniteErrors.root(failure));
    }
  }

  /** Sends an encoded request, after a probe has connected. The reply has no timeout. */
  public CompletableFuture<Reply> send(@Nullable Object[] request) {
    return connected()
        .compute()
        .<Object[], Object[]>executeAsync2(RequestTask.class.getName(), request)
        .toCompletableFuture()
        .thenApply(Reply::decode);
  }

  private IgniteClient connected() {
    IgniteClient connected = client;
    if (connected == null) {
      throw new ClientException("the connection is closed");
    }
    return connected;
  }

  private synchronized void keep(IgniteClient started) {
    if (closed) {
      started.close();
    } else {
      client = started;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (client != null) {
      client.close();
    }
  }
}
