package dev.ingot.runtime.table.storage;

import dev.ingot.runtime.table.TableServer;
import java.time.Duration;

/** A running server, as a storage provides it. {@link TableServer} says what each method does. */
public interface ServerNode extends AutoCloseable {
  TableServer.Status status();

  boolean awaitStop(Duration timeout) throws InterruptedException;

  @Override
  void close();
}
