package dev.ingot.ignite;

import dev.ingot.runtime.table.Message;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.storage.DenseValues;
import dev.ingot.runtime.table.storage.SparseRows;
import dev.ingot.runtime.table.storage.Specs;
import dev.ingot.runtime.table.storage.Storage;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.ignite.cache.query.ScanQuery;
import org.apache.ignite.client.ClientCache;
import org.apache.ignite.client.IgniteClient;

/** The tables of a cluster. A table's spec is listed only once its contents can be used. */
final class IgniteStorage implements Storage {
  private final Connection connection;

  IgniteStorage(Connection connection) {
    this.connection = connection;
  }

  @Override
  public List<TableSpec> specs() {
    return connection
        .ask(ignite -> specsOf(ignite).query(new ScanQuery<String, byte[]>()).getAll())
        .stream()
        .map(entry -> Specs.decode(entry.getValue(), connection.toString()))
        .toList();
  }

  @Override
  public TableSpec create(TableSpec.Sparse spec) {
    connection.ask(ignite -> ignite.getOrCreateCache(Caches.rowsOf(spec.name())));
    return list(spec);
  }

  @Override
  public TableSpec create(TableSpec.Dense spec, float[] initial) {
    new IgniteValues(connection, spec).create(initial);
    return list(spec);
  }

  private TableSpec list(TableSpec spec) {
    byte[] earlier =
        connection.ask(
            ignite -> specsOf(ignite).getAndPutIfAbsent(spec.name(), Specs.encode(spec)));
    return earlier == null ? spec : Specs.decode(earlier, connection.toString());
  }

  @Override
  public void redefine(TableSpec spec) {
    connection.ask(ignite -> specsOf(ignite).replace(spec.name(), Specs.encode(spec)));
  }

  @Override
  public SparseRows rows(TableSpec.Sparse spec) {
    return new IgniteRows(connection, Caches.rowsOf(spec.name()));
  }

  @Override
  public DenseValues values(TableSpec.Dense spec) {
    return new IgniteValues(connection, spec);
  }

  @Override
  public void noteConfirm(String name) {
    connection.ask(
        ignite -> ignite.cache(Caches.CONTROL).putIfAbsent(Caches.CONFIRMED + name, true));
  }

  @Override
  public boolean wasConfirmed(String name) {
    return connection.ask(
        ignite -> ignite.cache(Caches.CONTROL).containsKey(Caches.CONFIRMED + name));
  }

  @Override
  public void send(int worker, Message message) {
    new Mailbox(connection, worker, message.type()).post(message);
  }

  @Override
  public Optional<Message> receive(int worker, String type, Duration timeout)
      throws InterruptedException {
    return new Mailbox(connection, worker, type).take(new Patience(timeout));
  }

  @Override
  public boolean barrier(String name, int workers, Duration timeout) throws InterruptedException {
    return new Barrier(connection, name, workers).await(new Patience(timeout));
  }

  @Override
  public void stopServers() {
    connection.ask(ignite -> ignite.cache(Caches.CONTROL).putIfAbsent(Caches.STOP, true));
  }

  @Override
  public void close() {
    connection.close();
  }

  private static ClientCache<String, byte[]> specsOf(IgniteClient ignite) {
    return ignite.cache(Caches.SPECS);
  }
}
