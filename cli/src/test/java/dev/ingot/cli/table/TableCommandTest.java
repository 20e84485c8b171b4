package dev.ingot.cli.table;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.cli.Main;
import dev.ingot.executor.work.JobThreads;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** {@code @} is the test's folder. */
class TableCommandTest {
  private static final String HIGH = "18446744073709551615";

  @TempDir Path folder;

  private String ingot(int status, String line) {
    StringWriter text = new StringWriter();
    String[] words =
        Stream.of(line.split(" "))
            .map(word -> word.replace("@", folder + ""))
            .toArray(String[]::new);
    assertThat(Main.run(new PrintWriter(text), new PrintWriter(text), words))
        .as("%s: %s", line, text)
        .isEqualTo(status);
    return text.toString().replace(folder + "", "@").replace('\t', ' ').strip();
  }

  private String table(String line) {
    return ingot(0, "table " + line + " --tables @/live.tables");
  }

  @BeforeEach
  void fill() throws IOException {
    Files.writeString(
        folder.resolve("push.txt"), "# day 1\r\n7 3 2 2 -4 8\n\n" + HIGH + " 0 1 0 1 1");
    Files.writeString(folder.resolve("keys.txt"), HIGH + " 5");
    table(
        "create t --width 2 --set initial_range=0 --set embedx_threshold=1 --set learning_rate=1");
    table("push t @/push.txt");
  }

  @Test
  void worksOnTheRowsOfAFile() throws IOException {
    assertThat(table("pull t 7 5 " + HIGH))
        .isEqualTo("7 2.0 -4.0\n5 0.0 0.0\n" + HIGH + " -1.0 0.0");
    assertThat(table("dump t"))
        .endsWith("7 2.0 2.0 2.0 0 10.0 -1 2.0 -4.0\n" + HIGH + " 1.0 0.0 0.1 0 1.0 -1 -1.0");
    table("configure t cache_rate=0.5");
    assertThat(table("cache-threshold t")).isEqualTo("1.0");
    assertThat(table("save @ --mode 1 --prefix monday")).isEqualTo("wrote @/monday.tables");
    table("save @ --mode delta");
    assertThat(ingot(0, "table statistics --tables @/monday.tables"))
        .contains("1 rows, 1 admitted");
    assertThat(ingot(0, "table statistics --tables @/delta.tables")).contains("0 rows");

    table("confirm");
    byte[] confirmed = Files.readAllBytes(folder.resolve("live.tables"));
    assertThat(table("shrink")).isEqualTo("t: dropped 1 rows");
    table("clear t");
    assertThat(table("load @ --prefix monday")).isEqualTo("loaded t");
    assertThat(table("statistics")).contains("1 rows");
    table("revert");
    assertThat(folder.resolve("live.tables")).hasBinaryContent(confirmed);
    table("copy t u --whitelist @/keys.txt");
    assertThat(table("statistics u")).contains("1 rows, 0 admitted");
  }

  @Test
  void worksOnDenseValues() {
    Npy.write(folder.resolve("w.npy"), Tensor.of(new float[] {50}, 1));
    Npy.write(folder.resolve("g.npy"), Tensor.of(new float[] {1, -100}, 2));
    table("create-dense d w=@/w.npy b=@/w.npy --learning-rate 0.5");
    table("push d @/g.npy");
    table("shrink d --decay b");
    assertThat(table("pull d")).isEqualTo("w 49.5\nb 98.0");
    assertThat(ingot(2, "table push d @/g.npy --values --batch-size 2 --tables @/live.tables"))
        .endsWith("--batch-size would have no effect");
    table("push d @/g.npy --values");
    assertThat(table("pull d")).isEqualTo("w 1.0\nb -100.0");
    assertThat(ingot(2, "table configure d learning_rate=1 --tables @/live.tables"))
        .isEqualTo("table d: is dense, so learning_rate would have no effect");
  }

  @Test
  void revertsTablesThatWereMadeAfterTheConfirmToHowTheyWereMade() {
    Npy.write(folder.resolve("w.npy"), Tensor.of(new float[] {50}, 1));
    table("confirm");
    table("create-dense d w=@/w.npy --learning-rate 0.5");
    table("push d @/w.npy");
    table("copy d e");
    table("copy t u");
    table("push e @/w.npy");
    table("revert");
    assertThat(table("pull d")).isEqualTo("w 50.0");
    assertThat(table("pull e")).isEqualTo("w 25.0");
    assertThat(table("statistics u")).contains("0 rows");
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs links and POSIX permissions")
  void changesAPrivateFileThroughALinkAndLeavesNothingElse() throws IOException {
    Path live = folder.resolve("live.tables");
    Path real = Files.move(live, Files.createDirectory(folder.resolve("d")).resolve("a.tables"));
    Files.createSymbolicLink(live, real);
    var owner = PosixFilePermissions.fromString("rw-------");
    Files.setPosixFilePermissions(real, owner);
    table("confirm");
    table("clear");
    assertThat(ingot(0, "table statistics --tables @/d/a.tables")).contains("0 rows");
    assertThat(live).isSymbolicLink();
    assertThat(Files.getPosixFilePermissions(real)).isEqualTo(owner);
    assertThat(Files.getPosixFilePermissions(folder.resolve("live.tables.confirmed.tables")))
        .isEqualTo(owner);
    assertThat(folder.resolve("d").toFile().list()).containsExactly("a.tables");
  }

  @Test
  void givesAModelItsRows() throws IOException {
    Files.writeString(
        folder.resolve("m.ir"),
        "graph m(ids: u64[n, *]) -> (y) { table t: f32[2] y = embedding_bag(t, ids, combine=\"sum\") }");
    Npy.write(folder.resolve("ids.npy"), Tensor.keys(new long[] {7, -1}, 1, 2));
    ingot(0, "compile @/m.ir -o @/m.jar --tables @/live.tables");
    assertThat(ingot(0, "run @/m.jar --input ids=@/ids.npy")).isEqualTo("y: f32[1, 2]  [1, -4]");
    table("clear");
    assertThat(ingot(0, "run @/m.jar --input ids=@/ids.npy --tables @/live.tables"))
        .endsWith("[0, 0]");
    assertThat(ingot(0, "run @/m.jar --dim n=30")).startsWith("y: f32[30, 2]");
  }

  @Test
  void loadsFromACheckpoint() throws IOException {
    Files.writeString(
        folder.resolve("m.ir"),
        """
        graph m(ids: u64[n, *], label: f32[n, 1]) -> (loss) {
          table c: f32[1]
          param b: f32[1] = zeros
          loss = sigmoid_cross_entropy(add(embedding_bag(c, ids, combine="sum"), b), label)
        }""");
    Files.writeString(folder.resolve("part"), "2 5 6 1 1\n1 5 1 0\n");
    Files.writeString(folder.resolve("list"), "part");
    Files.writeString(
        folder.resolve("feed.conf"),
        """
        multi_slot_desc {
          slots { name: "ids" type: "uint64" is_used: true }
          slots { name: "label" type: "float" is_dense: true is_used: true shape: 1 }
        }""");
    Files.writeString(
        folder.resolve("train.conf"),
        """
        base_param {
          filelist: "list" datafeed_class: "MultiSlotDataFeed" init_prog_file: "m.ir"
          model_path: "out" model_prefix: "m"
        }
        data_feed_file: "feed.conf"
        train { loss: "loss" }""");
    ingot(0, "job @/train.conf");
    assertThat(ingot(0, "table statistics --tables @/out/m_epoch0.model"))
        .contains("2 rows, 0 admitted, 3.0 shows");
    assertThat(table("load @/out/m_epoch0.model --whitelist @/keys.txt")).isEqualTo("loaded c");
    assertThat(table("statistics c")).contains("1 rows, 0 admitted, 2.0 shows, 1.0 clicks");
  }

  @Test
  void saysWhatIsWrong() throws IOException {
    table("save @ --mode 1");
    Files.writeString(folder.resolve("bad.txt"), "\n7 0 1 0 1,5 2");
    String[][] cases = {
      {"table statistics", "give either --tables or --servers"},
      {"table stop --tables @/live.tables", "stop needs --servers"},
      {"table statistics u --tables @/live.tables", "there is no table u; there are [t]"},
      {"table statistics --tables @/bad.txt", "@/bad.txt: holds no saved tables"},
      {
        "table pull t 1e3 --tables @/live.tables",
        "a key is an unsigned 64-bit integer, but not 1e3"
      },
      {"table push t @/bad.txt --tables @/live.tables", "@/bad.txt:2: expected a number"},
      {
        "table configure t seed=-1 --tables @/live.tables",
        "seed must be an unsigned 64-bit integer"
      },
      {
        "table configure t scale_datanorm=1 --tables @/live.tables", "table t: is sparse, so scale_"
      },
      {"table shrink --tables @/delta.tables", "@/delta.tables: only a full save"},
      {"table save @ --mode 1 --tables @/live.tables", "@/delta.tables: exists already"},
      {"table load @/live.tables --mode 1 --tables @/new.tables", "@/live.tables: has mode 0"},
      {"table revert --tables @/live.tables", "@/live.tables: has never been confirmed"},
      {
        "table statistics --servers 127.0.0.1:10800",
        "tables on servers need dev.ingot:ingot-ignite"
      },
      {"serve --listen 0.0.0.0:10800", "0.0.0.0:10800 is not on loopback"},
    };
    for (String[] refused : cases) {
      assertThat(ingot(2, refused[0])).startsWith(refused[1]);
    }
  }

  @Test
  void theManualHasEachSettingWithItsDefault() throws IOException {
    String manual = Files.readString(Path.of("../docs/tables.md"));
    for (TableSetting setting : TableSetting.values()) {
      assertThat(manual)
          .contains("| `%s` | %s |".formatted(setting, TableSettings.defaults().text(setting)));
    }
  }

  @Test
  void losesNoUpdateAmongCommandsOnOneFile() {
    JobThreads.map(4, List.of(1, 2, 3, 4), (any, turn) -> table("push t @/push.txt"));
    assertThat(table("statistics")).contains("15.0 shows");
  }
}
