package dev.ingot.runtime.table;

import java.time.Duration;
import org.jetbrains.annotations.ApiStatus;

/**
 * A running server, as a storage provides it. {@link TableServer} says what each method does.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface ServerNode extends AutoCloseable {
  TableServer.Status status();

  boolean awaitStop(Duration timeout) throws InterruptedException;

  @Override
  void close();
}
