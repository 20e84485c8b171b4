package dev.ingot.cli.table;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.compiler.offload.MemoryBudget;
import dev.ingot.runtime.table.ServerOptions;
import dev.ingot.runtime.table.TableServer;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code ingot serve}, which runs one parameter server. */
@Command(name = "serve", description = "Holds a share of the tables, until it is told to stop.")
public final class ServeCommand extends Subcommand {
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
      names = "--memory",
      paramLabel = "SIZE",
      description = "The most memory for rows, such as 4g. By default, a fifth of the machine's.")
  private @Nullable String memory;

  @Option(
      names = "--insecure",
      description =
          "Allows an address beyond loopback without TLS. Whoever reaches it can run code.")
  private boolean insecure;

  @Mixin private TlsFlags tls;

  @Override
  public Integer call() throws InterruptedException {
    ServerOptions plain =
        ServerOptions.defaults().withListen(address).withServers(peers).withInsecure(insecure);
    ServerOptions options = tls.tls().map(plain::withTls).orElse(plain);
    options = memory == null ? options : options.withMemory(bytes(memory));
    try (TableServer server = TableServer.start(options)) {
      out().println("serving on " + address);
      String shown = "";
      do {
        String status = describe(server.status());
        if (!status.equals(shown)) {
          err().println(status);
          shown = status;
        }
      } while (!server.awaitStop(WATCH));
    }
    return ExitStatus.SUCCESS;
  }

  private static long bytes(String size) {
    return MemoryBudget.parse(size)
        .orElseThrow(
            () -> new IngotException("--memory takes a size such as 512m or 4g, but not " + size))
        .bytes();
  }

  private static String describe(TableServer.Status status) {
    if (status.refusal().isPresent()) {
      return "this server refuses requests, as " + status.refusal().get();
    }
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
