package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.runtime.table.DenseState;
import dev.ingot.runtime.table.DenseStates;
import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the dense tables of every storage must do. */
abstract class DenseTableContract extends StoreFixture {
  private DenseTable dense(Optimizer optimizer, TableSettings settings, String... parts) {
    List<TableSpec.Part> values =
        List.of(parts).stream().map(p -> new TableSpec.Part(p, 1)).toList();
    float[] ones = new float[parts.length];
    Arrays.fill(ones, 1);
    return store.dense(new TableSpec.Dense(name, values, optimizer, settings), ones);
  }

  @Test
  void updatesDenseValuesAsTheOptimizerDoes() {
    Random random = new Random(0);
    float[] values = new float[70_000];
    IntStream.range(0, values.length).forEach(i -> values[i] = random.nextFloat());
    List<TableSpec.Part> parts = List.of(new TableSpec.Part("w", values.length));
    for (Optimizer optimizer :
        List.of(Optimizer.sgd(0.1f, 0.9f), Optimizer.adaGrad(0.1f), Optimizer.adam(0.1f))) {
      TableSpec.Dense spec = new TableSpec.Dense(name + optimizer, parts, optimizer, DEFAULTS);
      DenseTable table = store.dense(spec, values);
      DenseState expected = DenseStates.initial(values.clone(), optimizer);
      for (int step = 0; step < 2; step++) {
        table.pushGradients(values, 1);
        expected = DenseStates.descend(expected, optimizer, values);
      }
      assertThat(store.dense(spec, new float[values.length]).state()).isEqualTo(expected);
      assertThat(table.pull()).isEqualTo(expected.values());
    }
  }

  @Test
  void savesRevertsAndCopiesDenseState() {
    DenseTable table = dense(Optimizer.adam(0.1f), DEFAULTS, "w", "b");
    table.pushGradientsAsync(new float[] {1, -1}, 1);
    store.save(folder, own());
    table.confirm();
    DenseState confirmed = table.state();
    assertThat(confirmed.values()).containsExactly(new float[] {0.9f, 1.1f}, within(1e-6f));
    table.pushValuesAsync(new float[] {50, 100});
    assertThat(table.pullAsync().join()).containsExactly(50, 100);
    table.shrink(List.of("b"));
    assertThat(table.pull()).containsExactly(50, 98);
    table.revert();
    assertThat(table.copyTo(store, name + 2).state()).isEqualTo(confirmed);
    table.clear();
    assertThat(table.pull()).containsExactly(0, 0);
    store.load(folder, own());
    assertThat(table.state()).isEqualTo(confirmed);
  }

  @Test
  void scalesPushesOfNormalisationStatistics() {
    DenseTable table =
        dense(
            Optimizer.sgd(1, 0),
            DEFAULTS.with(TableSetting.SCALE_DATANORM, 0.25),
            "w",
            "n.batch_size",
            "n.batch_sum",
            "n.batch_square_sum");
    table.pushGradients(new float[] {8, 8, 12, 9}, 4);
    assertThat(table.pull()).containsExactly(1 - 8, 1 - 2, 1 - 3, 1 - 3);
  }

  @Test
  void shrinksEveryEmbDimthSumByItsSize() {
    List<TableSpec.Part> parts =
        Stream.of("w", "n.batch_size", "n.batch_sum")
            .map(part -> new TableSpec.Part(part, 3))
            .toList();
    TableSettings halving = DEFAULTS.with(TableSetting.SHOW_CLICK_DECAY_RATE, 0.5);
    DenseTable table =
        store.dense(
            new TableSpec.Dense(name, parts, Optimizer.sgd(1, 0), halving),
            new float[] {1, 2, 3, 10, 20, 30, 7, 8, 9});

    table.shrink(List.of("w", "n.batch_sum"), 2);

    assertThat(table.pull())
        .containsExactly(
            new float[] {1, 2, 3, 10, 20, 30, 7 - 6.931472f, 8, 9 - 20.794415f}, within(1e-5f));
    assertThatThrownBy(() -> table.shrink(List.of("w"), 2)).hasMessageContaining("*.batch_sum");
  }
}
