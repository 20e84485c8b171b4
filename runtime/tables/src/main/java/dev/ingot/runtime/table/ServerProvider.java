package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.ServiceLoader;
import org.jetbrains.annotations.ApiStatus;

/**
 * The service through which {@code ingot-ignite} is found on the class path.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface ServerProvider {
  /** Connects, or throws an {@link IngotException} that names the addresses. */
  TableStorage connect(Servers servers);

  /** Starts a server, or throws an {@link IngotException} that says why it cannot. */
  ServerNode serve(NodeSettings options);

  static ServerProvider find() {
    return ServiceLoader.load(ServerProvider.class, ServerProvider.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () ->
                new IngotException(
                    "tables on servers need dev.ingot:ingot-ignite on the class path"));
  }
}
