package dev.ingot.ignite.storage;

import dev.ingot.ignite.protocol.Backoff;
import dev.ingot.ignite.protocol.Caches;
import dev.ingot.ignite.protocol.Request;
import dev.ingot.runtime.table.ChangeMark;
import dev.ingot.runtime.table.Confirmation;
import dev.ingot.runtime.table.DenseValues;
import dev.ingot.runtime.table.Message;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.SparseRows;
import dev.ingot.runtime.table.Specs;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStorage;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The tables of a cluster. A table's spec is listed only once its contents can be used. */
public final class IgniteStorage implements TableStorage {
  private final Connection connection;

  private final ChangeMarks changes;

  public IgniteStorage(Servers servers) {
    this.connection = new Connection(servers);
    this.changes = new ChangeMarks(connection, servers.connectTimeout());
  }

  @Override
  public List<TableSpec> specs() {
    return connection.get(Caches.SPECS, connection.keys(Caches.SPECS, null)).values().stream()
        .map(spec -> Specs.decode(spec, connection.toString()))
        .toList();
  }

  @Override
  public TableSpec create(TableSpec.Sparse spec) {
    connection.ask(Request.CREATE_CACHE, Caches.rowsOf(spec.name()));
    return list(spec);
  }

  @Override
  public TableSpec create(TableSpec.Dense spec, float[] initial) {
    new IgniteValues(connection, spec).create(initial);
    return list(spec);
  }

  private TableSpec list(TableSpec spec) {
    byte[] earlier =
        (byte[])
            connection.ask(Request.PUT_IF_ABSENT, Caches.SPECS, spec.name(), Specs.encode(spec));
    return earlier == null ? spec : Specs.decode(earlier, connection.toString());
  }

  @Override
  public void redefine(TableSpec spec) {
    connection.ask(Request.PUT, Caches.SPECS, spec.name(), Specs.encode(spec));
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
  public void noteConfirm(String name, Confirmation progress) {
    byte[] value = progress.name().getBytes(StandardCharsets.UTF_8);
    connection.ask(Request.PUT, Caches.CONTROL, Caches.CONFIRMED + name, value);
  }

  @Override
  public Confirmation confirmation(String name) {
    String key = Caches.CONFIRMED + name;
    byte[] value = connection.get(Caches.CONTROL, List.of(key)).get(key);
    return value == null
        ? Confirmation.NONE
        : Confirmation.valueOf(new String(value, StandardCharsets.UTF_8));
  }

  @Override
  public ChangeMark markChange(String table, String description) {
    return changes.mark(table, description);
  }

  @Override
  public Optional<String> abandonedChange(String table) {
    return changes.abandoned(table);
  }

  @Override
  public void send(int worker, Message message) {
    new Mailbox(connection, worker, message.type()).post(message);
  }

  @Override
  public Optional<Message> receive(int worker, String type, Duration timeout)
      throws InterruptedException {
    return new Mailbox(connection, worker, type).take(new Backoff(timeout));
  }

  @Override
  public boolean barrier(String name, int workers, Duration timeout) throws InterruptedException {
    return new Barrier(connection, name, workers).await(new Backoff(timeout));
  }

  @Override
  public void stopServers() {
    connection.stopServers();
  }

  @Override
  public void promoteServers() {
    connection.promote();
  }

  @Override
  public void close() {
    connection.close();
  }
}
