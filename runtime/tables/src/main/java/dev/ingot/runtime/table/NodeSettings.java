package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jetbrains.annotations.ApiStatus;

/**
 * The checked options of a server. Whoever reaches a server can change its tables and run code in
 * it, so options with an address other than loopback cannot be made without TLS or a waiver.
 *
 * @param peers the other servers of the store. The list may have this one too.
 * @param insecure waives TLS
 * @param memoryBytes the most that rows and their backups may take, or else a fifth of the
 *     machine's
 * @hidden
 */
@ApiStatus.Internal
public record NodeSettings(
    Endpoint address,
    List<Endpoint> peers,
    Optional<Tls> tls,
    boolean insecure,
    OptionalLong memoryBytes) {

  private static final long MIN_MEMORY_BYTES = 64 << 20;

  public NodeSettings {
    peers = List.copyOf(peers);
    if (tls.isPresent() && insecure) {
      throw new IngotException("a server has either TLS or --insecure, but not both");
    }
    if (tls.isEmpty() && !insecure) {
      Stream.concat(Stream.of(address), peers.stream()).forEach(NodeSettings::checkLoopback);
    }
    if (memoryBytes.orElse(MIN_MEMORY_BYTES) < MIN_MEMORY_BYTES) {
      throw new IngotException("a server needs at least 64 MiB for its rows");
    }
  }

  private static void checkLoopback(Endpoint endpoint) {
    try {
      if (!Arrays.stream(InetAddress.getAllByName(endpoint.host()))
          .allMatch(InetAddress::isLoopbackAddress)) {
        throw new IngotException(
            endpoint
                + " is not on loopback, so the server needs TLS with client certificates"
                + " (--key-store and --trust-store), or --insecure to let in whoever can reach it");
      }
    } catch (UnknownHostException e) {
      throw new IngotException(endpoint + ": the host is unknown", e);
    }
  }
}
