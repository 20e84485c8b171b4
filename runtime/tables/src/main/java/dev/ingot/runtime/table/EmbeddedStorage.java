package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Tables in this process, whose workers are threads. One that is collected frees its memory. */
final class EmbeddedStorage implements TableStorage {
  private static final Cleaner CLEANER = Cleaner.create();

  private record MailboxKey(int worker, String type) {}

  private record BarrierKey(String name, int workers) {}

  private final Map<String, TableSpec> specs = new HashMap<>();
  private final Map<String, EmbeddedRows> rows = new ConcurrentHashMap<>();
  private final Map<String, EmbeddedValues> values = new ConcurrentHashMap<>();
  private final Map<MailboxKey, BlockingQueue<Message>> mail = new ConcurrentHashMap<>();
  private final Map<BarrierKey, WorkerBarrier> barriers = new ConcurrentHashMap<>();
  private final Map<String, Confirmation> confirmations = new ConcurrentHashMap<>();
  private final Cleaner.Cleanable cleanable = CLEANER.register(this, closing(rows));
  private boolean closed;

  private static Runnable closing(Map<String, EmbeddedRows> tables) {
    return () -> tables.values().forEach(EmbeddedRows::close);
  }

  @Override
  public synchronized List<TableSpec> specs() {
    checkOpen();
    return List.copyOf(specs.values());
  }

  @Override
  public TableSpec create(TableSpec.Sparse spec) {
    return create(spec, () -> rows.put(spec.name(), new EmbeddedRows(spec.name(), spec.width())));
  }

  @Override
  public TableSpec create(TableSpec.Dense spec, float[] initial) {
    DenseState state = DenseStates.initial(initial.clone(), spec.optimizer());
    return create(spec, () -> values.put(spec.name(), new EmbeddedValues(state)));
  }

  private synchronized TableSpec create(TableSpec spec, Runnable contents) {
    checkOpen();
    return specs.computeIfAbsent(
        spec.name(),
        name -> {
          contents.run();
          return spec;
        });
  }

  @Override
  public synchronized void redefine(TableSpec spec) {
    specs.put(spec.name(), spec);
  }

  @Override
  public SparseRows rows(TableSpec.Sparse spec) {
    return Objects.requireNonNull(rows.get(spec.name()));
  }

  @Override
  public DenseValues values(TableSpec.Dense spec) {
    return Objects.requireNonNull(values.get(spec.name()));
  }

  @Override
  public void noteConfirm(String name, Confirmation progress) {
    confirmations.put(name, progress);
  }

  @Override
  public Confirmation confirmation(String name) {
    return confirmations.getOrDefault(name, Confirmation.NONE);
  }

  /** Embedded tables end with their process, and a change that fails tells its own caller. */
  @Override
  public ChangeMark markChange(String table, String description) {
    return finished -> {};
  }

  @Override
  public Optional<String> abandonedChange(String table) {
    return Optional.empty();
  }

  @Override
  public void send(int worker, Message message) {
    mailbox(worker, message.type()).add(message);
  }

  @Override
  public Optional<Message> receive(int worker, String type, Duration timeout)
      throws InterruptedException {
    return Optional.ofNullable(
        mailbox(worker, type).poll(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS));
  }

  private BlockingQueue<Message> mailbox(int worker, String type) {
    return mail.computeIfAbsent(new MailboxKey(worker, type), any -> new LinkedBlockingQueue<>());
  }

  @Override
  public boolean barrier(String name, int workers, Duration timeout) throws InterruptedException {
    return barriers
        .computeIfAbsent(new BarrierKey(name, workers), any -> new WorkerBarrier())
        .await(workers, TimeUnit.NANOSECONDS.convert(timeout));
  }

  @Override
  public void stopServers() {
    throw new IngotException("an embedded store has no servers to stop");
  }

  @Override
  public void promoteServers() {
    throw new IngotException("an embedded store has no servers to promote");
  }

  @Override
  public synchronized void close() {
    closed = true;
    cleanable.clean();
  }

  private void checkOpen() {
    if (closed) {
      throw new IngotException("the table store is closed");
    }
  }

  /** Unlike a {@code CyclicBarrier}, it stays whole for the others when one worker gives up. */
  private static final class WorkerBarrier {
    private long round;
    private int waiting;

    synchronized boolean await(int workers, long nanos) throws InterruptedException {
      long joined = round;
      if (++waiting == workers) {
        waiting = 0;
        round++;
        notifyAll();
      }
      long start = System.nanoTime();
      try {
        for (long left = nanos; round == joined && left > 0; ) {
          TimeUnit.NANOSECONDS.timedWait(this, left);
          left = nanos - (System.nanoTime() - start);
        }
        return round != joined;
      } finally {
        waiting -= round == joined ? 1 : 0;
      }
    }
  }
}
