package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.table.ChangeMark;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableStorage;
import dev.ingot.runtime.table.TableStore;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A table is never half loaded or half reverted without its next user being told. */
class AbandonedChangeTest {
  private static final String HALF = "is half changed, as ";

  private final Servers servers = LocalServers.shared().all();
  private final String name = "half-" + UUID.randomUUID();
  private final Selection only = Selection.all().withOnlyTables(List.of(name));

  /** The servers are shared, and a half-changed table would stop a confirm of their whole store. */
  @AfterEach
  void repair() {
    try (TableStore store = TableStore.connect(servers)) {
      store.sparse(name, 2).clear();
    }
  }

  @Test
  void refusesATableWhoseLoadBrokeOffUntilTheLoadIsRepeated() throws IOException {
    byte[] delta = save(only.withMode(Selection.Mode.DELTA));
    breakOff(delta);
    try (TableStore next = TableStore.connect(servers)) {
      SparseTable table = next.sparse(name);
      assertThat(
              List.<ThrowingCallable>of(
                  () -> table.pull(1),
                  () -> table.push(new Push(2, 1).add(1, 0, 0, 0)),
                  table::statistics,
                  table::confirm,
                  () -> table.pullToLocal(1),
                  () -> next.write(OutputStream.nullOutputStream(), only),
                  () -> next.read(new ByteArrayInputStream(delta), "tuesday", only)))
          .allSatisfy(
              use -> assertThatThrownBy(use).hasMessageContaining(HALF + "a load of monday"));
      next.read(new ByteArrayInputStream(delta), "monday", only);
      assertThat(table.row(1)).isPresent();
    }
  }

  @Test
  void aFullLoadOrARevertRepairsTheTable() throws IOException {
    byte[] full = save(only);
    try (TableStore next = TableStore.connect(servers)) {
      SparseTable table = next.sparse(name, 2);
      table.confirm();
      breakOff(full);
      table.revert();
      assertThat(table.pull(1)).containsOnly(0);
      breakOff(full);
      next.read(new ByteArrayInputStream(full), "another", only);
      assertThat(table.row(1)).isPresent();
    }
  }

  /** To the servers, a connection that closes in the middle of a change is a killed worker. */
  @Test
  void tellsAKilledWorkerFromOneThatIsStillAtWork() {
    TableStorage worker = new IgniteProvider().connect(servers);
    ChangeMark mark = worker.markChange(name, "a revert");
    try (TableStore next = TableStore.connect(servers.withConnectTimeout(Duration.ofSeconds(2)))) {
      SparseTable table = next.sparse(name, 2);
      assertThat(table.pull(1)).containsOnly(0);
      worker.close();
      mark.end(false);
      assertThatThrownBy(table::confirm).hasMessageContaining(HALF + "a revert did not finish");
    }
  }

  private void breakOff(byte[] save) {
    InputStream cut = new ByteArrayInputStream(save, 0, save.length - 1);
    try (TableStore worker = TableStore.connect(servers)) {
      assertThatThrownBy(() -> worker.read(cut, "monday", only))
          .hasMessageContaining("ends too early");
    }
  }

  private byte[] save(Selection selection) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (TableStore store = TableStore.embedded()) {
      store.sparse(name, 2).push(new Push(2, 1).add(1, 1, 1, 1).add(1, 1, 1, 1));
      store.write(out, selection);
    }
    return out.toByteArray();
  }
}
