package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.table.ChangeMark;
import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.RowRule;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStorage;
import dev.ingot.runtime.table.TableStore;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each test leaves the servers as a worker does that fails in a shrink with the id 7. */
class InterruptedShrinkTest {
  private static final TableSettings HALVING =
      TableSettings.defaults().with(TableSetting.SHOW_CLICK_DECAY_RATE, 0.5);
  private static final TableSettings DROPPING = HALVING.with(TableSetting.DELETE_THRESHOLD, 3);

  private final Servers servers = LocalServers.shared().all();
  private final String name = "shrunk-" + UUID.randomUUID();
  private final TableStore store = TableStore.connect(servers);
  private final TableStorage worker = new IgniteProvider().connect(servers);

  @AfterEach
  void disconnect() {
    worker.close();
    store.close();
  }

  @Test
  void aRepeatedShrinkAgesEachRowOfEachTableOnce() {
    SparseTable begun = store.sparse(name + "a", 1, DROPPING);
    SparseTable waiting = store.sparse(name + "b", 1, DROPPING);
    begun.push(clicks(1, 8));
    waiting.push(clicks(1, 8));
    ChangeMark mark = worker.markChange(begun.name(), "a shrink (id 7)");
    worker.rows(begun.spec()).shrink(new RowRule(begun.spec()), 7);
    // To the servers, these are rows that the shrink has not reached.
    begun.push(clicks(2, 16));
    begun.push(clicks(3, 2));
    mark.end(false);
    assertThatThrownBy(begun::statistics).hasMessageContaining("a shrink (id 7) did not finish");

    assertThat(store.shrink(List.of(waiting.name(), begun.name())))
        .isEqualTo(Map.of(begun.name(), 1L, waiting.name(), 0L));

    assertThat(begun.statistics().clicks()).isEqualTo(4 + 8);
    assertThat(waiting.statistics().clicks()).isEqualTo(4);
    assertThat(begun.shrink()).as("the next day's shrink").isOne();
    assertThat(begun.statistics().clicks()).isEqualTo(4);
  }

  @Test
  void onlyTheSameShrinkCompletesThatOfADenseTable() {
    List<TableSpec.Part> parts = List.of(new TableSpec.Part("w", 1), new TableSpec.Part("b", 1));
    DenseTable table =
        store.dense(
            new TableSpec.Dense(name, parts, Optimizer.sgd(1, 0), HALVING), new float[] {8, 8});
    ChangeMark mark = worker.markChange(name, "a shrink of [w] (id 7)");
    worker.values(table.spec()).scale(new float[] {0.5f, 1}, 7);
    mark.end(false);

    assertThatThrownBy(() -> table.shrink(List.of("b"))).hasMessageContaining("is half changed");
    table.shrink(List.of("w"));
    assertThat(table.pull()).containsExactly(4, 8);
    table.shrink(List.of("w"));
    assertThat(table.pull()).containsExactly(2, 8);
  }

  private static Push clicks(long key, int count) {
    return new Push(1, 1).add(key, 0, count, count, new float[1], 0);
  }
}
