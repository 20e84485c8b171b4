package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How to reach the servers that hold a store.
 *
 * <pre>{@code
 * TableStore.connect(Servers.at(List.of("127.0.0.1:10800", "127.0.0.1:10810")));
 * }</pre>
 */
public final class Servers {
  private static final Duration MAX_TIMEOUT = Duration.ofDays(1);

  private final List<String> addresses;
  private final Optional<Tls> tls;
  private final Duration requestTimeout;
  private final Duration connectTimeout;
  private final int retries;

  private Servers(
      List<String> addresses,
      Optional<Tls> tls,
      Duration requestTimeout,
      Duration connectTimeout,
      int retries) {
    this.addresses = List.copyOf(addresses);
    this.tls = tls;
    this.requestTimeout = requestTimeout;
    this.connectTimeout = connectTimeout;
    this.retries = retries;
    if (addresses.isEmpty()) {
      throw new IngotException("no server's address is given");
    }
    addresses.forEach(Endpoint::parse);
    for (Duration timeout : List.of(requestTimeout, connectTimeout)) {
      if (timeout.compareTo(MAX_TIMEOUT) > 0 || timeout.toMillis() < 1) {
        throw new IngotException("a timeout must be from 1 ms to a day, but is " + timeout);
      }
    }
    if (retries < 0 || retries > 100) {
      throw new IngotException("the retries must be from 0 to 100, but are " + retries);
    }
  }

  /**
   * Gives requests 500 s and connections 10 s, with 3 retries and without TLS.
   *
   * @param addresses each as {@code host:port}. Any that is up gives access to all tables.
   */
  public static Servers at(List<String> addresses) {
    return new Servers(
        addresses, Optional.empty(), Duration.ofSeconds(500), Duration.ofSeconds(10), 3);
  }

  /** Shows a certificate to the servers, and checks theirs. */
  public Servers withTls(Tls certificates) {
    return new Servers(
        addresses, Optional.of(certificates), requestTimeout, connectTimeout, retries);
  }

  /** Sets how long one attempt at a request may take. */
  public Servers withRequestTimeout(Duration timeout) {
    return new Servers(addresses, tls, timeout, connectTimeout, retries);
  }

  /** Sets how long connecting may take. */
  public Servers withConnectTimeout(Duration timeout) {
    return new Servers(addresses, tls, requestTimeout, timeout, retries);
  }

  /** Sets how often a request that failed or timed out is sent again. */
  public Servers withRetries(int count) {
    return new Servers(addresses, tls, requestTimeout, connectTimeout, count);
  }

  /** Returns the addresses, each as {@code host:port}. */
  public List<String> addresses() {
    return addresses;
  }

  /** Returns the certificates, if the servers need TLS. */
  public Optional<Tls> tls() {
    return tls;
  }

  /** Returns how long one attempt at a request may take. */
  public Duration requestTimeout() {
    return requestTimeout;
  }

  /** Returns how long connecting may take. */
  public Duration connectTimeout() {
    return connectTimeout;
  }

  /** Returns how often a failed request is sent again. */
  public int retries() {
    return retries;
  }
}
