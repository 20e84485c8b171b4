package dev.ingot.runtime.table;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * How to start a {@link TableServer}, as the flags of {@code ingot serve} say it. Options are
 * immutable. Whoever reaches a server can change its tables and run code in it, so with an address
 * other than loopback it starts only with TLS or a waiver.
 *
 * <pre>{@code
 * ServerOptions.defaults().withListen("127.0.0.1:10810").withServers(List.of("127.0.0.1:10800"))
 * }</pre>
 */
public final class ServerOptions {
  /** Where a server listens by default. */
  public static final String DEFAULT_ADDRESS = "127.0.0.1:10800";

  private final Endpoint address;
  private final List<Endpoint> peers;
  private final Optional<Tls> tls;
  private final boolean insecure;
  private final OptionalLong memory;

  private ServerOptions(
      Endpoint address,
      List<Endpoint> peers,
      Optional<Tls> tls,
      boolean insecure,
      OptionalLong memory) {
    this.address = address;
    this.peers = peers;
    this.tls = tls;
    this.insecure = insecure;
    this.memory = memory;
  }

  /** Returns the options of a lone server at {@link #DEFAULT_ADDRESS}. */
  public static ServerOptions defaults() {
    return new ServerOptions(
        Endpoint.parse(DEFAULT_ADDRESS), List.of(), Optional.empty(), false, OptionalLong.empty());
  }

  /**
   * Sets the {@code host:port} that workers connect to. The next two ports are for other servers.
   */
  public ServerOptions withListen(String hostAndPort) {
    return new ServerOptions(Endpoint.parse(hostAndPort), peers, tls, insecure, memory);
  }

  /** Names the store's other servers, each as {@code host:port}. The list may have this one too. */
  public ServerOptions withServers(List<String> addresses) {
    return new ServerOptions(
        address, addresses.stream().map(Endpoint::parse).toList(), tls, insecure, memory);
  }

  /** Lets in only the workers and servers whose certificates are trusted. */
  public ServerOptions withTls(Tls certificates) {
    return new ServerOptions(address, peers, Optional.of(certificates), insecure, memory);
  }

  /** Allows addresses beyond loopback without TLS. */
  public ServerOptions withInsecure(boolean waivesTls) {
    return new ServerOptions(address, peers, tls, waivesTls, memory);
  }

  /** Sets the most bytes that rows and backups may take, by default a fifth of the machine's. */
  public ServerOptions withMemory(long bytes) {
    return new ServerOptions(address, peers, tls, insecure, OptionalLong.of(bytes));
  }

  NodeSettings checked() {
    return new NodeSettings(address, peers, tls, insecure, memory);
  }
}
