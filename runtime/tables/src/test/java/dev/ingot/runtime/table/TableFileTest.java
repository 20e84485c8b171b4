package dev.ingot.runtime.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.table.row.RowView;
import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableFileTest {
  /** What {@link #fill} saves in format 1. It pins the format, and the weights of a new row. */
  private static final String FORMAT_1 =
      "SU5HT1RUQkwBAAAAAgAAAAAA0ndh8SQAAAAAAWQAAAAAAgAAAAEAAXcAAAABAz+AAAA/ZmZmP3++dzIr"
          + "zHep+siHCAAAAAEAAAAAAAAAwb4+8wQAAAD//3+/XQGOxgQAAADQzEw+x75OXwQAAAAAEoM7znE5BgAA"
          + "AADOcTkGIQAAAAABcwAAAAEAEGVtYmVkeF90aHJlc2hvbGQAATIBAAAAApkH6e5QAAAAAwAAAAAAAAAA"
          + "AIA/AAAAAM3MzD0AAIA//////wAAAAD5K029AAAAAP//////////AAAAQAAAAEAAAABAAAAAAP////8A"
          + "AAEAeiUKNvxY3rbqISg+AAAAAOohKD4AAAAA6iEoPg==";

  private static final int MANY_KEYS = 100_000;

  @TempDir Path folder;
  private final TableStore store = TableStore.embedded();

  @BeforeEach
  void fill() {
    store
        .sparse("s", 2, TableSettings.defaults().with(TableSetting.EMBEDX_THRESHOLD, 2))
        .push(new Push(2, 1).add(-1, 1, 0, 0).add(-1, 1, 0, 0).add(3, 0, 1, 1));
    List<TableSpec.Part> parts = List.of(new TableSpec.Part("w", 1));
    store
        .dense(
            new TableSpec.Dense("d", parts, Optimizer.adam(1), TableSettings.defaults()),
            new float[1])
        .pushGradients(new float[] {2}, 1);
  }

  @AfterEach
  void close() {
    store.close();
  }

  private static byte[] bytes(TableStore source) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    source.write(out, Selection.all());
    return out.toByteArray();
  }

  @Test
  void keepsItsFormatAndReadsNoByteBeyondIt() throws IOException {
    byte[] saved = bytes(store);
    assertThat(Base64.getEncoder().encodeToString(saved)).isEqualTo(FORMAT_1);
    InputStream in = new ByteArrayInputStream(Arrays.copyOf(saved, saved.length + 3));
    try (TableStore copy = TableStore.embedded()) {
      copy.read(in, "stream", Selection.all());
      assertThat(bytes(copy)).isEqualTo(saved);
      assertThat(in.available()).isEqualTo(3);
    }
  }

  @Test
  void loadsNothingFromAFileThatIsChangedOrCutAnywhere() throws IOException {
    byte[] saved = bytes(store);
    store.tables().forEach(Table::clear);
    byte[] cleared = bytes(store);
    Path file = folder.resolve("damaged.tables");
    for (int at = 0; at < saved.length; at++) {
      byte[] changed = saved.clone();
      changed[at] ^= 2;
      for (byte[] damaged : List.of(changed, Arrays.copyOf(saved, at))) {
        Files.write(file, damaged);
        assertThatThrownBy(() -> store.load(file, Selection.all()))
            .isInstanceOf(IngotException.class)
            .hasMessageMatching(".*damaged.tables: (is damaged|holds no saved|has table format).*");
      }
    }
    assertThat(bytes(store)).isEqualTo(cleared);
  }

  @Test
  void missesAWholeFrameThatIsLeftOut() throws IOException {
    byte[] saved = bytes(store);
    int emptyFrame = 2 * Integer.BYTES;
    int rows = saved.length - 2 * emptyFrame - (emptyFrame + 2 * RowView.bytes(2));
    System.arraycopy(saved, saved.length - 2 * emptyFrame, saved, rows, 2 * emptyFrame);
    assertThatThrownBy(() -> store.read(new ByteArrayInputStream(saved), "in", Selection.all()))
        .hasMessage("in: is damaged: a checksum does not match");
  }

  @Test
  void replacesNoSaveWhoseRowsItWouldLose() throws IOException {
    Selection all = Selection.all();
    Path full = store.save(folder, all);
    Path delta = store.save(folder, all.withMode(Selection.Mode.DELTA));
    byte[] saved = Files.readAllBytes(full);
    assertThatThrownBy(() -> store.save(delta, all)).hasMessageContaining("is a delta");
    for (Selection some : List.of(all.withWhitelist(3), all.withMode(Selection.Mode.CACHE))) {
      assertThatThrownBy(() -> store.save(full, some)).hasMessageContaining("has every row");
      Path own = store.save(folder, some.withPrefix("some"));
      assertThat(store.save(own, some)).isEqualTo(own);
    }
    assertThatThrownBy(() -> store.save(folder, all.withOnlyTables(List.of("s"))))
        .hasMessageContaining("full.tables: has the tables [d], which this save would leave out");
    assertThat(full).hasBinaryContent(saved);

    assertThat(store.save(folder, all.withOnlyTables(List.of("s", "d"))))
        .hasBinaryContent(bytes(store));
    Files.write(full, Arrays.copyOf(saved, 20));
    assertThat(store.save(folder, all)).hasBinaryContent(bytes(store));
  }

  @Test
  void replacesNoSaveThatHasATableWhichTheStoreLacks() throws IOException {
    Path full = store.save(folder, Selection.all());
    try (TableStore other = TableStore.embedded()) {
      other.sparse("s", 2);
      assertThatThrownBy(() -> other.save(folder, Selection.all()))
          .hasMessageContaining("full.tables: has the tables [d], which this save would leave out");
    }
    assertThat(full).hasBinaryContent(bytes(store));
    assertThat(folder.toFile().list()).containsExactly("full.tables");
  }

  @Test
  void replacesNeitherANewerIngotsSaveNorAnotherKindOfFile() throws IOException {
    byte[] newer = bytes(store);
    newer["INGOTTBL".length()] = 2;
    Path file = Files.write(folder.resolve("full.tables"), newer);
    assertThatThrownBy(() -> store.save(folder, Selection.all()))
        .hasMessageContainingAll("has table format 2", "a prefix of its own");
    assertThat(file).hasBinaryContent(newer);
    Files.writeString(file, "my notes");
    assertThatThrownBy(() -> store.save(folder, Selection.all()))
        .hasMessageContaining("holds no saved tables");
    Files.writeString(file, "");
    assertThat(store.save(folder, Selection.all())).hasBinaryContent(bytes(store));
  }

  @Test
  void servesOldRowsOrNewDuringAFullLoad() throws IOException {
    byte[] saved = bytes(store);
    SparseTable table = store.sparse("s");
    table.push(new Push(2, 1).add(3, 0, 1, 1).add(9, 0, 1, 1));
    store.confirm();
    byte[] confirmed = bytes(store);
    InputStream watched =
        new ByteArrayInputStream(saved) {
          @Override
          public synchronized int read(byte[] target, int offset, int length) {
            assertThat(table.keys()).contains(3, -1);
            return super.read(target, offset, length);
          }
        };
    store.read(watched, "stream", Selection.all());
    assertThat(bytes(store)).isEqualTo(saved);
    store.revert();
    assertThat(bytes(store)).isEqualTo(confirmed);
  }

  @Test
  void revertsADenseTableToTheStateThatALoadOrACopyMadeItIn() throws IOException {
    Path saved = store.save(folder, Selection.all());
    try (TableStore other = TableStore.embedded()) {
      other.confirm();
      other.load(saved, Selection.all());
      store.dense("d").copyTo(other, "copy").pushGradients(new float[] {5}, 1);
      other.revert();
      assertThat(List.of(other.dense("d").state(), other.dense("copy").state()))
          .usingRecursiveFieldByFieldElementComparator()
          .containsOnly(store.dense("d").state());
    }
  }

  @Test
  void resetsADeltaOnlyOnceItIsWritten() {
    OutputStream full =
        new ByteArrayOutputStream() {
          @Override
          public void flush() throws IOException {
            throw new IOException("the disk is full");
          }
        };
    assertThatThrownBy(() -> store.write(full, Selection.all().withMode(Selection.Mode.DELTA)))
        .hasMessage("the disk is full");
    assertThat(store.sparse("s").row(-1).orElseThrow().deltaScore()).isEqualTo(2);
  }

  @Test
  void leavesTheLastSaveWholeIfItIsKilled() throws Exception {
    Process saver = startSaver();
    try {
      awaitASecondSave(saver);
    } finally {
      saver.destroyForcibly().waitFor();
    }
    assertLoadsWhole();
    store.save(folder, Selection.all());
    assertThat(folder.toFile().list()).containsExactly("full.tables");
  }

  @Test
  void losesNothingToAnotherProcessThatSavesIntoItsFolderAndIsKilled() throws Exception {
    Process saver = startSaver();
    try (TableStore own = TableStore.embedded()) {
      own.sparse("many", 1).push(manyKeys());
      awaitASecondSave(saver);
      for (int save = 0; save < 3; save++) {
        own.save(folder, Selection.all());
        assertLoadsWhole();
      }
    } finally {
      saver.destroyForcibly().waitFor();
    }
    assertLoadsWhole();
  }

  private Process startSaver() throws IOException {
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            getClass().getName(),
            folder.toString())
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .redirectOutput(ProcessBuilder.Redirect.DISCARD)
        .start();
  }

  private void awaitASecondSave(Process saver) throws IOException, InterruptedException {
    while (saver.isAlive() && !isInASecondSave()) {
      Thread.sleep(1);
    }
    assertThat(saver.isAlive()).isTrue();
  }

  private void assertLoadsWhole() {
    store.load(folder, Selection.all());
    SparseTable.Statistics loaded = store.sparse("many").statistics();
    assertThat(loaded.rows()).isEqualTo(MANY_KEYS);
    assertThat(loaded.shows() % MANY_KEYS).isZero();
  }

  private static Push manyKeys() {
    Push push = new Push(1, 1);
    LongStream.range(0, MANY_KEYS).forEach(key -> push.add(key, 0, 1));
    return push;
  }

  private boolean isInASecondSave() throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return Files.exists(folder.resolve("full.tables"))
          && files.anyMatch(
              file -> file.toString().endsWith(".partial") && file.toFile().length() > 0);
    }
  }

  /** Pushes and saves to a folder, many times over. */
  public static void main(String[] args) {
    TableStore store = TableStore.embedded();
    Push push = manyKeys();
    for (int save = 0; save < 1000; save++) {
      store.sparse("many", 1).push(push);
      store.save(Path.of(args[0]), Selection.all());
    }
  }
}
