package dev.ingot.ignite;

import dev.ingot.ignite.server.IgniteServer;
import dev.ingot.ignite.server.Network;
import dev.ingot.ignite.storage.IgniteStorage;
import dev.ingot.runtime.table.NodeSettings;
import dev.ingot.runtime.table.ServerNode;
import dev.ingot.runtime.table.ServerProvider;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.TableStorage;
import dev.ingot.tensor.IngotException;
import java.nio.Buffer;

/** The service that {@code TableStore.connect} and {@code TableServer.start} find. */
public final class IgniteProvider implements ServerProvider {
  @Override
  public TableStorage connect(Servers servers) {
    checkJvm();
    return new IgniteStorage(servers);
  }

  @Override
  public ServerNode serve(NodeSettings options) {
    checkJvm();
    return new IgniteServer(options, Network.tcp());
  }

  /** Ignite itself would fail in a static initialiser, and stay broken. */
  private static void checkJvm() {
    if (!Buffer.class.getModule().isOpen("java.nio", IgniteProvider.class.getModule())) {
      throw new IngotException(
          "Ignite needs --add-opens=java.base/java.nio=ALL-UNNAMED and more flags for the JVM:"
              + " pass all those in lib/ignite/jvm.options of Ingot's archive");
    }
  }
}
