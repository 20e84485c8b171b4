package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.Optional;

/**
 * A running server, which holds a share of a store's tables and a backup of other shares.
 *
 * <pre>{@code
 * try (TableServer server = TableServer.start(ServerOptions.defaults())) {
 *   server.awaitStop(Duration.ofDays(1));
 * }
 * }</pre>
 */
public final class TableServer implements AutoCloseable {
  private final ServerNode node;

  /**
   * What a server knows of its store.
   *
   * @param servers how many there are, this one included, or 0 once this one is stopping
   * @param balanced whether all rows have been moved since a server last joined or left, and this
   *     one serves
   * @param refusal why this server refuses requests, if it does
   */
  public record Status(int servers, boolean balanced, Optional<String> refusal) {
    /** Makes the status of a server that does not refuse requests. */
    public Status(int servers, boolean balanced) {
      this(servers, balanced, Optional.empty());
    }
  }

  private TableServer(ServerNode node) {
    this.node = node;
  }

  /**
   * Starts a server, which joins any peer that is up. This needs {@code ingot-ignite}.
   *
   * @throws IngotException if an address is beyond loopback, without TLS or a waiver
   */
  public static TableServer start(ServerOptions options) {
    NodeSettings checked = options.checked();
    return new TableServer(ServerProvider.find().serve(checked));
  }

  /** Returns what this server knows now. */
  public Status status() {
    return node.status();
  }

  /**
   * Waits until a worker calls {@link TableStore#stopServers}, or the server is closed, and tells
   * whether that happened within {@code timeout}.
   *
   * @throws dev.ingot.tensor.IngotException if the server fails instead
   */
  public boolean awaitStop(Duration timeout) throws InterruptedException {
    return node.awaitStop(timeout);
  }

  /** Leaves the store. The other servers take over from their backups. */
  @Override
  public void close() {
    node.close();
  }
}
