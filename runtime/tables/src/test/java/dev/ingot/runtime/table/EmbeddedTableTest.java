package dev.ingot.runtime.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What only the embedded store has. The contract of all stores is tested with Ignite's. */
class EmbeddedTableTest {
  /** A row's first weight is then minus the sum of its gradients. */
  private static final TableSettings SUMMING =
      TableSettings.defaults()
          .with(TableSetting.INITIAL_RANGE, 0)
          .with(TableSetting.LEARNING_RATE, 1)
          .with(TableSetting.INITIAL_G2SUM, 1e30);

  private final TableStore store = TableStore.embedded();

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void revertsOnlyToAConfirm() {
    SparseTable first = store.sparse("first", 1, SUMMING);
    SparseTable second = store.sparse("second", 1, SUMMING);
    first.confirm();
    Push push = new Push(1, 1).add(7, 0, -1f);
    first.push(push);
    second.push(push);
    assertThatThrownBy(second::revert).hasMessageStartingWith("table second: has never been conf");
    assertThatThrownBy(store::revert).hasMessageStartingWith("table second: has never been conf");
    assertThat(first.pull(7)).containsExactly(1);
    assertThat(second.pull(7)).containsExactly(1);
    store.confirm();
    store.sparse("later", 1).push(push);
    store.revert();
    assertThat(second.keys()).containsExactly(7);
    assertThat(store.sparse("later").keys()).isEmpty();
  }

  @Test
  void refusesNegativeClicks() {
    assertThatThrownBy(() -> new Push(1, 1).add(7, -1, 0f))
        .hasMessage("key 7 cannot have -1.0 clicks");
  }

  /** So many keys have some pairs with one hash. */
  @Test
  void growsUnderThreadsThatCreateTheSameRows() {
    int keys = 300_000;
    SparseTable table = store.sparse("t", 1, SUMMING);
    Runnable pushAll =
        () -> {
          for (int from = 0; from < keys; from += 1000) {
            long[] batch = LongStream.range(from, from + 1000).toArray();
            Push push = new Push(1, 1);
            Arrays.stream(batch).forEach(key -> push.add(key, 0, -(key + 1f)));
            table.push(push);
            float[] weights = table.pull(batch);
            assertThat(
                    IntStream.range(0, 1000)
                        .allMatch(i -> weights[i] > 0 && weights[i] % (batch[i] + 1) == 0))
                .isTrue();
          }
        };
    IntStream.range(0, 3)
        .mapToObj(i -> CompletableFuture.runAsync(pushAll, work -> new Thread(work).start()))
        .toList()
        .forEach(CompletableFuture::join);
    float[] expected = new float[2 * keys];
    IntStream.range(0, keys).forEach(key -> expected[key] = 3 * (key + 1));
    assertThat(Arrays.mismatch(table.pull(LongStream.range(0, 2 * keys).toArray()), expected))
        .isEqualTo(-1);
    assertThat(table.statistics().rows()).isEqualTo(keys);
  }

  /** A page has 128 of these rows. */
  @Test
  void spansPagesAndFreesThemWhenItShrinks() {
    int width = 65_536;
    SparseTable table = store.sparse("wide", width, SUMMING);
    float[] gradient = new float[width];
    for (int key = 0; key < 140; key++) {
      gradient[0] = -key;
      table.push(new Push(width, 1).add(key, key % 2, gradient));
    }
    long bytes = table.statistics().bytes();
    assertThat(table.shrink()).isEqualTo(70);
    assertThat(table.statistics().bytes()).isLessThan(bytes * 2 / 3);
    for (int key = 0; key < 140; key++) {
      assertThat(table.pull(key)[0]).isEqualTo(key % 2 * key);
    }
  }

  @Test
  void refusesUseAfterItIsClosedEvenInTheBackground() {
    SparseTable table = store.sparse("t", 1);
    store.close();
    assertThatThrownBy(() -> table.pull(1)).hasMessage("table t: its store is closed");
    table.pushAsync(new Push(1, 1).add(1, 0, 1));
    assertThatThrownBy(store::flush)
        .hasMessage("an asynchronous operation failed: table t: its store is closed");
  }
}
