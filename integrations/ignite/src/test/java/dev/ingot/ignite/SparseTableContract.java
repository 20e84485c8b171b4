package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.Row;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** What the sparse tables of every storage must do. */
abstract class SparseTableContract extends StoreFixture {
  private static final TableSettings FROM_ZERO =
      DEFAULTS.with(TableSetting.EMBEDX_THRESHOLD, 0).with(TableSetting.INITIAL_RANGE, 0);
  private static final long HIGH = Long.parseUnsignedLong("18055715803512300556");

  private SparseTable table(TableSettings settings) {
    return store.sparse(name, 2, settings);
  }

  private static Push shows(long key, float show, float click) {
    return new Push(2, 1).add(key, 0, show, click, new float[] {1, -2}, 0);
  }

  private static Push random(long seed) {
    Random random = new Random(seed);
    Push push = new Push(2, 16);
    for (int i = 0; i < 200; i++) {
      push.add(random.nextInt(100) - 50, random.nextInt(2), random.nextFloat(), random.nextFloat());
    }
    return push;
  }

  private static List<Row> rows(SparseTable table) {
    List<Row> rows = new ArrayList<>();
    table.forEach(rows::add);
    return rows;
  }

  private byte[] bytes(TableStore source) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    source.write(out, own());
    return out.toByteArray();
  }

  @Test
  void readsZerosForUnknownKeysAndForPadding() {
    SparseTable table = table(FROM_ZERO.with(TableSetting.PADDING_ID, HIGH));
    table.push(shows(HIGH, 1, 1).add(7, 0, 2, 2));
    assertThat(table.pull(HIGH, 8, 7, 7)).containsExactly(0, 0, 0, 0, -.1f, -.1f, -.1f, -.1f);
    assertThat(table.keys()).containsExactly(7);
  }

  @Test
  void appliesAdaGradToTheGradientPerShow() {
    SparseTable table = table(FROM_ZERO);
    // The sum (1, -0.5), times a batch of 4, over 2 shows, is (2, -1).
    Push push = new Push(2, 4).add(HIGH, 1, 0.75f, 0).add(HIGH, 0, 0.25f, -0.5f);
    table.push(push);
    assertThat(table.row(HIGH))
        .contains(new Row(HIGH, List.of(-0.1f, 0.05f), 2, 1, 1.1f, 0, 2.5f, -1));
    table.push(push);
    float factor = 1 + (float) Math.sqrt(3 / 5.5);
    assertThat(table.pull(HIGH))
        .containsExactly(new float[] {-0.1f * factor, 0.05f * factor}, within(1e-7f));
    table.configure(FROM_ZERO.with(TableSetting.SCALE_BY_BATCH_SIZE, false));
    table.push(new Push(2, 4).add(1, 0, 2, 4));
    assertThat(table.pull(1)).containsExactly(-0.1f, -0.2f);
  }

  @Test
  void admitsLaterWeightsAtTheThreshold() {
    SparseTable table = table(DEFAULTS);
    table.push(shows(1, 99, 0));
    assertThat(table.row(1).orElseThrow().weights()).hasSize(1);
    assertThat(table.pull(1)[1]).isZero();
    table.push(shows(1, 1, 0));
    assertThat(table.pull(1)[1]).isCloseTo(0.1f, within(2e-4f));
    assertThat(table.statistics().admitted()).isOne();
  }

  @Test
  void startsRowsFromTheSeedAndTheKeyAlone() {
    TableSettings settings =
        DEFAULTS.with(TableSetting.EMBEDX_THRESHOLD, 0).with(TableSetting.SEED, 5);
    SparseTable first = table(settings);
    SparseTable second = store.sparse(name + 2, 2, settings);
    SparseTable other = store.sparse(name + 3, 2, settings.with(TableSetting.SEED, 6));
    first.push(new Push(2, 1).add(1, 0, 0, 0).add(2, 0, 0, 0));
    second.push(new Push(2, 1).add(2, 0, 0, 0).add(1, 0, 0, 0));
    other.push(new Push(2, 1).add(1, 0, 0, 0));
    assertThat(first.pull(1, 2)).isEqualTo(second.pull(1, 2)).doesNotHaveDuplicates();
    assertThat(first.pull(1, 2)).containsExactly(new float[4], within(1e-4f));
    assertThat(other.pull(1)).isNotEqualTo(first.pull(1));
  }

  @Test
  void pullsTheFeaturesOfCvm() {
    SparseTable table = table(FROM_ZERO);
    table.push(shows(1, 4, 1));
    float[] expected = {(float) Math.log(5), (float) Math.log(0.4), -0.0125f, 0.025f, 0, 0, 0, 0};
    assertThat(table.pull(new long[] {1, 2}, true)).containsExactly(expected, within(1e-6f));
  }

  @Test
  void storesTheSlotOnlyIfAsked() {
    table(DEFAULTS.with(TableSetting.DUMP_SLOT, true))
        .push(new Push(2, 1).add(1, 7, 1, 0, new float[2], 0));
    assertThat(store.sparse(name).row(1).orElseThrow().slot()).isEqualTo(7);
  }

  @Test
  void losesNoPushOfManyThreads() {
    SparseTable table = table(DEFAULTS);
    inParallel(4, thread -> IntStream.range(0, 5).forEach(i -> table.push(random(i))));
    assertThat(table.statistics().shows()).isEqualTo(4 * 5 * 200);
  }

  @Test
  void givesTheBitsOfTheEmbeddedStore() throws IOException {
    try (TableStore embedded = TableStore.embedded()) {
      for (TableStore each : List.of(store, embedded)) {
        SparseTable table = each.sparse(name, 2, DEFAULTS.with(TableSetting.EMBEDX_THRESHOLD, 3));
        IntStream.range(0, 3).forEach(i -> table.push(random(i)));
        table.shrink();
      }
      assertThat(bytes(store)).isEqualTo(bytes(embedded));
    }
  }

  @Test
  void loadsAFullSavePlusItsDeltas() {
    SparseTable table = table(DEFAULTS.with(TableSetting.DELTA_KEEP_DAYS, 0));
    table.push(shows(1, 2, 2).add(2, 0, 1, 1).add(2, 1, 1, 1));
    store.save(folder, own());
    Row lowScore = table.row(2).orElseThrow();
    table.push(shows(2, 3, 0).add(3, 1, 1, 1).add(3, 1, 1, 1));
    Selection delta = own().withMode(Selection.Mode.DELTA);
    assertThat(keysIn(store.save(folder, delta.withPrefix("a")))).containsExactly(1, 3);
    assertThat(table.row(1).orElseThrow().deltaScore()).isZero();
    Row littleChanged = table.row(1).orElseThrow();
    table.push(shows(1, 2, 0).add(3, 1, 1, 1));
    assertThat(keysIn(store.save(folder, delta.withPrefix("b")))).containsExactly(3);
    Row last = table.row(3).orElseThrow();
    table.push(shows(3, 9, 9).add(4, 1, 0, 0));
    table.shrink();
    assertThat(keysIn(store.save(folder, delta.withPrefix("unseen")))).isEmpty();

    store.load(folder, own());
    store.load(folder, delta.withPrefix("a"));
    store.load(folder.resolve("b.tables"), own());
    assertThat(rows(table)).containsExactly(littleChanged, lowScore, last);
  }

  private long[] keysIn(Path file) {
    try (TableStore copy = TableStore.embedded()) {
      copy.load(file, Selection.all());
      return copy.sparse(name).keys();
    }
  }

  @Test
  void savesAndLoadsByWhitelist() {
    SparseTable table = table(DEFAULTS);
    table.push(shows(HIGH, 1, 0).add(2, 0, 1, 1).add(3, 0, 1, 1));
    assertThat(keysIn(store.save(folder, own().withWhitelist(HIGH, 2, 9))))
        .containsExactly(2, HIGH);
    table.clear();
    table.push(shows(5, 1, 0));
    store.load(folder, own().withWhitelist(HIGH));
    assertThat(table.keys()).containsExactly(5, HIGH);
  }

  @Test
  void shrinksByScoreAndByAge() {
    SparseTable table = table(DEFAULTS.with(TableSetting.DELETE_AFTER_UNSEEN_DAYS, 2));
    table.push(shows(1, 8, 0).add(2, 0, 100, 50, new float[2], 0).add(3, 1, 0, 0));
    assertThat(table.shrink()).isOne();
    Row aged = table.row(2).orElseThrow();
    assertThat(List.of(aged.show(), aged.click(), aged.unseenDays())).containsExactly(98f, 49f, 1);
    table.push(shows(3, 1, 1));
    assertThat(table.shrink()).isZero();
    assertThat(table.shrink()).isOne();
    assertThat(table.keys()).containsExactly(3);
  }

  @Test
  void cachesTheHottestRows() {
    SparseTable table = table(DEFAULTS.with(TableSetting.CACHE_RATE, 0.01));
    Push push = new Push(2, 1);
    LongStream.rangeClosed(1, 300).forEach(key -> push.add(key, 0, key, 0, new float[2], 0));
    table.push(push);
    assertThat(table.cacheThreshold()).isEqualTo(297);
    assertThat(keysIn(store.save(folder, own().withMode(Selection.Mode.CACHE))))
        .containsExactly(298, 299, 300);
  }

  @Test
  void revertsEveryBit() throws IOException {
    SparseTable table = table(DEFAULTS);
    table.confirm();
    table.push(random(0));
    table.revert();
    assertThat(table.keys()).isEmpty();
    table.push(random(1));
    store.save(folder, own());
    table.push(random(2));
    table.confirm();
    byte[] confirmed = bytes(store);
    List<Runnable> updates =
        List.of(
            () -> table.push(random(3).add(999, 1, 1, 1)),
            () ->
                store.save(
                    folder.resolve(UUID.randomUUID().toString()),
                    own().withMode(Selection.Mode.DELTA)),
            table::shrink,
            table::clear,
            () -> store.load(folder, own()));
    for (int first = 0; first < updates.size(); first++) {
      updates.subList(first, Math.min(first + 2, updates.size())).forEach(Runnable::run);
      assertThat(bytes(store)).isNotEqualTo(confirmed);
      table.revert();
      assertThat(bytes(store)).isEqualTo(confirmed);
    }
  }

  @Test
  void copiesWholeOrByKeys() {
    SparseTable table = table(DEFAULTS);
    table.push(random(0));
    assertThat(rows(table.copyTo(store, name + 2))).isEqualTo(rows(table));
    long key = table.keys()[3];
    assertThat(table.copyTo(store, name + 3, new long[] {key, 999}).keys()).containsExactly(key);
    try (TableStore local = table.pullToLocal(key)) {
      assertThat(rows(local.sparse(name))).containsExactly(table.row(key).orElseThrow());
    }
    try (TableStore local = table.pullToLocal(table.keys(), 7)) {
      assertThat(rows(local.sparse(name))).isEqualTo(rows(table));
    }
  }

  @Test
  void runsAsynchronousOperationsInOrder() {
    SparseTable table = table(FROM_ZERO);
    Push push = shows(1, 1, 0);
    table.pushAsync(push);
    push.clear(1);
    CompletableFuture<float[]> pulled = table.pullAsync(new long[] {1}, false);
    table.pushAsync(shows(1, 1, 0));
    store.flush();
    assertThat(table.statistics().shows()).isEqualTo(2);
    assertThat(pulled.join()).containsExactly(-0.05f, 0.1f);
  }

  @Test
  void refusesWhatDoesNotFit() {
    SparseTable table = table(DEFAULTS);
    assertThatThrownBy(() -> store.sparse(name, 3))
        .hasMessageEndingWith("rows of 2 weights, but is wanted sparse, with rows of 3 weights");
    assertThatThrownBy(() -> table(FROM_ZERO)).hasMessageContaining("embedx_threshold=0");
    assertThatThrownBy(() -> store.dense(name)).hasMessageContaining("is sparse");
    assertThatThrownBy(() -> store.table("absent")).hasMessageContaining("no table absent");
    assertThatThrownBy(() -> table.push(shows(1, 1, 0).add(HIGH, 0, 0, Float.NaN)))
        .hasMessageContaining("not finite for key 18055715803512300556");
    assertThat(table.keys()).isEmpty();
  }
}
