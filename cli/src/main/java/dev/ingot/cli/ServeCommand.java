package dev.ingot.cli;

import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.ServerOptions;
import dev.ingot.runtime.table.TableServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Holds a share of the tables, until it is told to stop.")
final class ServeCommand extends Subcommand {
  private static final Duration WATCH = Duration.ofMillis(500);

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description =
          "This server's address. It takes the next two ports too. By default, "
              + ServerOptions.DEFAULT_ADDRESS
              + ".")
  private String address = ServerOptions.DEFAULT_ADDRESS;

  @Option(
      names = "--servers",
      paramLabel = "HOST:PORT",
      split = ",",
      description = "The store's other servers. The list may have this one too.")
  private List<String> peers = new ArrayList<>();

  @Option(
      names = "--memory-mib",
      paramLabel = "N",
      description = "The most memory for rows. By default, a fifth of the machine's.")
  private @Nullable Integer memory;

  @Option(
      names = "--insecure",
      description =
          "Allows an address beyond loopback without TLS. Whoever reaches it can run code.")
  private boolean insecure;

  @Mixin private TlsFlags tls;

  @Override
  public Integer call() throws InterruptedException {
    ServerOptions options =
        new ServerOptions(
            Endpoint.parse(address),
            peers.stream().map(Endpoint::parse).toList(),
            tls.tls(),
            insecure,
            memory == null ? OptionalLong.empty() : OptionalLong.of((long) memory << 20));
    try (TableServer server = TableServer.start(options)) {
      out().println("serving on " + options.address());
      String shown = "";
      do {
        String status = describe(server.status());
        if (!status.equals(shown)) {
          err().println(status);
          shown = status;
        }
      } while (!server.awaitStop(WATCH));
    }
    return Main.SUCCESS;
  }

  private static String describe(TableServer.Status status) {
    return switch (status.servers()) {
      case 0 -> "stopping";
      case 1 -> "1 server: rows have no backup";
      default ->
          status.servers()
              + (status.balanced()
                  ? " servers: every row has a backup"
                  : " servers: rows are moving");
    };
  }
}
