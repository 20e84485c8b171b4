package dev.ingot.cli.table;

import dev.ingot.runtime.table.Tls;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The certificates of a server, or of a command that talks to one. */
public final class TlsFlags {
  @Option(
      names = "--key-store",
      paramLabel = "F.p12",
      description = "This side's key for TLS. " + Tls.PASSWORD_VARIABLE + " has the password.")
  private @Nullable Path keyStore;

  @Option(
      names = "--trust-store",
      paramLabel = "F.p12",
      description = "The certificates that this side accepts, under the same password.")
  private @Nullable Path trustStore;

  Optional<Tls> tls() {
    if (keyStore == null && trustStore == null) {
      return Optional.empty();
    }
    if (keyStore == null || trustStore == null) {
      throw new IngotException("TLS needs both --key-store and --trust-store");
    }
    return Optional.of(Tls.withPasswordFromEnvironment(keyStore, trustStore));
  }
}
