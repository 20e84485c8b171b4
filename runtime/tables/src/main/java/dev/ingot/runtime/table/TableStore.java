package dev.ingot.runtime.table;

import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.LockFile;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jetbrains.annotations.ApiStatus;

/**
 * Sparse and dense tables by name, in this process or on servers. Any number of threads may use one
 * store. What it cannot do is an {@link IngotException}.
 *
 * <pre>{@code
 * try (TableStore store = TableStore.embedded()) {
 *   store.sparse("fields", 8).push(push);
 *   store.save(Path.of("out"), Selection.all());
 * }
 * }</pre>
 */
public final class TableStore implements AutoCloseable {

  private final TableStorage storage;
  private final Rollback rollback;
  private final AsyncQueue asyncQueue = new AsyncQueue();
  private final Map<String, Table> opened = new ConcurrentHashMap<>();
  private final Set<Subscription> subscriptions = ConcurrentHashMap.newKeySet();

  private TableStore(TableStorage storage) {
    this.storage = storage;
    this.rollback = new Rollback(storage);
  }

  /** Returns an empty store in this process, whose sparse rows are outside the heap. */
  public static TableStore embedded() {
    return new TableStore(new EmbeddedStorage());
  }

  /** Connects to running servers. This needs {@code dev.ingot:ingot-ignite} on the class path. */
  public static TableStore connect(Servers servers) {
    return new TableStore(ServerProvider.find().connect(servers));
  }

  /** Returns the sparse table of this name, which is made with default settings if it is absent. */
  public SparseTable sparse(String name, int width) {
    return fitting(new TableSpec.Sparse(name, width, TableSettings.defaults()));
  }

  /** Returns a sparse table, which is made if it is absent, and must otherwise be as stated. */
  public SparseTable sparse(String name, int width, TableSettings settings) {
    TableSpec.Sparse spec = new TableSpec.Sparse(name, width, settings);
    return (SparseTable) exactly(spec, fitting(spec));
  }

  /** Returns the sparse table of this name, which must exist. */
  public SparseTable sparse(String name) {
    if (table(name) instanceof SparseTable sparse) {
      return sparse;
    }
    throw new IngotException("table " + name + ": is dense, but a sparse table is needed");
  }

  /**
   * Returns a dense table, which is made with a copy of the {@code initial} values if it is absent,
   * and must otherwise be as stated.
   */
  public DenseTable dense(TableSpec.Dense spec, float[] initial) {
    if (initial.length != spec.size()) {
      throw new IngotException(
          "table %s: has %d floats, but %d initial values were given"
              .formatted(spec.name(), spec.size(), initial.length));
    }
    return (DenseTable)
        exactly(spec, find(spec.name()).orElseGet(() -> open(storage.create(spec, initial))));
  }

  /**
   * Makes a dense table anew, in the place of any dense one of its name, whatever its definition.
   * Nobody may be using that one.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public DenseTable replace(TableSpec.Dense spec, float[] initial) {
    if (find(spec.name()).orElse(null) instanceof DenseTable) {
      storage.values(spec).write(DenseStates.initial(initial, spec.optimizer()));
      storage.redefine(spec);
      opened.remove(spec.name());
    }
    return dense(spec, initial);
  }

  /** Returns the dense table of this name, which must exist. */
  public DenseTable dense(String name) {
    if (table(name) instanceof DenseTable dense) {
      return dense;
    }
    throw new IngotException("table " + name + ": is sparse, but a dense table is needed");
  }

  /** Returns the table of this name, which must exist. */
  public Table table(String name) {
    return find(name)
        .orElseThrow(
            () ->
                new IngotException(
                    "there is no table %s; there are %s"
                        .formatted(name, tables().stream().map(Table::name).toList())));
  }

  /** Returns the table of this name, if there is one. */
  public Optional<Table> find(String name) {
    return Optional.ofNullable(opened.get(name))
        .or(() -> tables().stream().filter(table -> table.name().equals(name)).findFirst());
  }

  /** Returns all tables, in the order of their names. */
  public List<Table> tables() {
    return storage.specs().stream()
        .sorted(Comparator.comparing(TableSpec::name))
        .map(this::open)
        .toList();
  }

  /**
   * Flushes, then saves to one file, which appears whole or not at all. Saves to one file wait for
   * each other, across processes too. A delta is never overwritten, since its rows would be missing
   * from all later ones. Nor is a full save by one of some rows, or any save by one that lacks some
   * of its tables.
   *
   * @param path a {@code .tables} file, or the folder for the selection's file
   * @return the file
   */
  public Path save(Path path, Selection selection) {
    Path file = selection.fileAt(path);
    if (!Selection.isFile(file)) {
      throw new IngotException(
          file + ": is neither a folder nor a " + Selection.EXTENSION + " file");
    }
    LockFile.holding(
        file,
        () -> {
          TableWriter writer = writer(selection);
          OverwriteGuard.checkReplaceable(file, selection, writer.names());
          AtomicFile.write(file, writer::write);
          writer.settle();
        });
    return file;
  }

  /** Writes what {@link #save} would to a stream, which stays open. */
  public void write(OutputStream out, Selection selection) throws IOException {
    TableWriter writer = writer(selection);
    writer.write(out);
    out.flush();
    writer.settle();
  }

  /**
   * Loads a save, after checking all of it. A full save takes the place of a table's rows. With a
   * delta, a cache or a whitelist, other rows stay. A table that exists keeps its settings.
   *
   * @param path a file, or the folder that holds the selection's file
   * @return the tables that were loaded
   */
  public List<Table> load(Path path, Selection selection) {
    Path file = selection.fileAt(path);
    try (InputStream first = Files.newInputStream(file);
        InputStream second = Files.newInputStream(file)) {
      new TableReader(selection, new BufferedInputStream(first), file.toString()).check(this);
      return read(new BufferedInputStream(second), file.toString(), selection);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /**
   * Loads a save from a stream, and reads no byte beyond it. Rows are checked as they come, so the
   * sound ones before any damage have been loaded when this throws.
   *
   * @param place what messages call the stream
   */
  public List<Table> read(InputStream in, String place, Selection selection) throws IOException {
    flush();
    return new TableReader(selection, in, place).load(this);
  }

  /**
   * Tells whether a file has every row of its tables, unlike a delta, a cache or a whitelist's.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public static boolean isFullSave(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return new TableReader(Selection.all(), in, file.toString()).replaces();
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** Waits for every asynchronous operation so far, and throws if one has failed. */
  public void flush() {
    asyncQueue.flush();
  }

  /** Flushes, then {@linkplain Table#confirm confirms} every table. */
  public void confirm() {
    flush();
    rollback.confirmStore(tables());
  }

  /**
   * Flushes, then {@linkplain Table#revert reverts} every table. One that was made after the
   * store's last confirm goes back to how it was made.
   *
   * @throws IngotException if a table has nothing to go back to. None has changed then.
   */
  public void revert() {
    flush();
    rollback.revert(tables());
  }

  /** Leaves a message for a worker. Those of one type arrive once each, and in order. */
  public void send(int worker, Message message) {
    storage.send(worker, message);
  }

  /** Takes the next message of a type for {@code worker}, if one comes within {@code timeout}. */
  public Optional<Message> receive(int worker, String type, Duration timeout) {
    try {
      return storage.receive(worker, type, timeout);
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  /**
   * Passes each message of a type for {@code worker} to a handler, until the subscription or the
   * store is closed. A handler that throws is logged, and still gets the next message.
   */
  public Subscription subscribe(int worker, String type, Consumer<Message> handler) {
    Subscription subscription =
        new Subscription(this, worker, type, handler, subscriptions::remove);
    subscriptions.add(subscription);
    subscription.start();
    return subscription;
  }

  /**
   * Flushes, then waits until {@code workers} callers are at the barrier of this name, which can
   * then be used again.
   *
   * @throws IngotException if they are not within {@code timeout}
   */
  public void barrier(String name, int workers, Duration timeout) {
    if (workers < 1) {
      throw new IngotException("barrier " + name + ": needs at least 1 worker, not " + workers);
    }
    flush();
    try {
      if (!storage.barrier(name, workers, timeout)) {
        throw new IngotException(
            "barrier %s: not all of %d workers came within %s s"
                .formatted(name, workers, timeout.toMillis() / 1e3));
      }
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  /**
   * {@linkplain SparseTable#shrink Shrinks} sparse tables as one change, so that repeating a call
   * that broke off ages none of them twice. Returns how many rows it has dropped from each.
   */
  public Map<String, Long> shrink(List<String> names) {
    List<SparseTable> tables = names.stream().distinct().map(this::sparse).toList();
    Map<String, Long> dropped = new LinkedHashMap<>();
    shrinkOnce(
        tables.stream().map(Table::name).toList(),
        "a shrink",
        id ->
            tables.forEach(
                table -> dropped.put(table.name(), table.rows().shrink(table.rule(), id))));
    return dropped;
  }

  /** Flushes, then stops every server. What has not been saved is lost. */
  public void stopServers() {
    flush();
    storage.stopServers();
  }

  /**
   * Makes servers that refuse requests go on without those that they are cut off from, which must
   * have ended for good. Changes that only those had are lost. Where any server serves, this does
   * nothing.
   *
   * @throws IngotException if one of the missing servers is seen to be running
   */
  public void promoteServers() {
    storage.promoteServers();
  }

  /**
   * Closes the subscriptions and flushes, then frees an embedded store's memory, or disconnects
   * from the servers.
   */
  @Override
  public void close() {
    try (storage) {
      closeThenFlush(List.copyOf(subscriptions).iterator());
    }
  }

  /** A failure of one step leaves none of the later ones out. */
  private void closeThenFlush(Iterator<Subscription> open) {
    if (!open.hasNext()) {
      flush();
      return;
    }
    try {
      open.next().close();
    } finally {
      closeThenFlush(open);
    }
  }

  /** Returns a table that the rows of {@code spec} fit into, which is made if it is absent. */
  SparseTable fitting(TableSpec.Sparse spec) {
    return (SparseTable) fitting(spec, () -> storage.create(spec));
  }

  /**
   * Puts {@code state} into a table that it fits. If that is absent, it is made in this state, so
   * this is what a revert goes back to.
   */
  DenseTable restore(TableSpec.Dense spec, DenseState state, BulkChange change) {
    Optional<Table> former = find(spec.name());
    former.ifPresent(table -> checkFit(table, spec));
    change.replaces(spec.name());
    DenseTable table = (DenseTable) fitting(spec, () -> storage.create(spec, state.values()));
    storage.values(table.spec()).write(state);
    if (former.isEmpty()) {
      table.confirmContents();
    }
    return table;
  }

  /** Runs a {@link ResumableShrink}. */
  void shrinkOnce(List<String> tables, String what, LongConsumer work) {
    ResumableShrink.run(storage, tables, what, work);
  }

  BulkChange beginChange(String description) {
    return new BulkChange(storage, description);
  }

  /** Runs a change that replaces all that one table holds. */
  void replaceContents(String table, String description, Runnable work) {
    try (BulkChange change = beginChange(description)) {
      change.replaces(table);
      work.run();
      change.finish();
    }
  }

  void checkWhole(String table) {
    BulkChange.checkNoneAbandoned(storage, table);
  }

  void redefine(TableSpec spec) {
    storage.redefine(spec);
  }

  Rollback rollback() {
    return rollback;
  }

  AsyncQueue asyncQueue() {
    return asyncQueue;
  }

  private Table fitting(TableSpec spec, Supplier<TableSpec> create) {
    Table table = find(spec.name()).orElseGet(() -> open(create.get()));
    checkFit(table, spec);
    return table;
  }

  private static void checkFit(Table table, TableSpec spec) {
    if (!Specs.fit(table.spec(), spec)) {
      throw differs(spec.name(), Specs.layout(table.spec()), Specs.layout(spec));
    }
  }

  private Table open(TableSpec spec) {
    return opened.computeIfAbsent(
        spec.name(),
        name ->
            spec instanceof TableSpec.Dense dense
                ? new DenseTable(this, dense, storage.values(dense))
                : new SparseTable(
                    this, (TableSpec.Sparse) spec, storage.rows((TableSpec.Sparse) spec)));
  }

  private TableWriter writer(Selection selection) {
    flush();
    selection.tables().forEach(this::table);
    List<Table> selected =
        tables().stream().filter(table -> selection.covers(table.name())).toList();
    selected.forEach(Table::checkWhole);
    return new TableWriter(selected, selection);
  }

  private static Table exactly(TableSpec spec, Table table) {
    TableSpec known = table.spec();
    if (!known.equals(spec)) {
      throw differs(
          spec.name(),
          Specs.layout(known) + " and " + known.settings(),
          Specs.layout(spec) + " and " + spec.settings());
    }
    return table;
  }

  private static IngotException differs(String name, String known, String wanted) {
    return new IngotException("table %s: is %s, but is wanted %s".formatted(name, known, wanted));
  }

  private static IngotException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new IngotException("the wait for another worker was interrupted", cause);
  }
}
