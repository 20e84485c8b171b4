package dev.ingot.executor.conf;

import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.Tls;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * How a job reaches its servers.
 *
 * @param overlap whether pulls and pushes run while a thread computes
 */
public record ServersBlock(Servers servers, boolean overlap) {
  private static final int MAX_SECONDS = 86_400;

  static ServersBlock read(ConfigBlock block) {
    return new ServersBlock(servers(block), block.get("overlap", Boolean.class).value());
  }

  private static Servers servers(ConfigBlock block) {
    List<String> addresses =
        block.all("address", String.class).stream()
            .map(address -> address.to(Endpoint::parse).toString())
            .toList();
    if (addresses.isEmpty()) {
      throw new IngotException(block.place() + ": servers needs address");
    }
    Servers servers =
        block
            .get("retries", Integer.class)
            .to(Servers.at(addresses)::withRetries)
            .withRequestTimeout(Duration.ofSeconds(block.positive("request_timeout", MAX_SECONDS)))
            .withConnectTimeout(Duration.ofSeconds(block.positive("connect_timeout", MAX_SECONDS)));
    if (!block.has("key_store") && !block.has("trust_store")) {
      return servers;
    }
    Path keys = block.existingFile("key_store");
    return servers.withTls(
        Tls.withPasswordFromEnvironment(keys, block.existingFile("trust_store")));
  }
}
