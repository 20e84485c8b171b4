package dev.ingot.executor.conf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.executor.Folder;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.TableSetting;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JobFileTest {
  private static final String TRAIN =
      """
      base_param {
        filelist: "list" datafeed_class: "CsvDataFeed" init_prog_file: "model.ir"
        max_epoch: 5 model_path: "out" model_prefix: "net" model_param_names: ["w", "b"]
      }
      train { loss: "loss" %s }
      table { name: "fields" click: "label" embedx_threshold: 0 }
      table { name: "words" }
      """;

  private Folder folder;

  @BeforeEach
  void start(@TempDir Path root) {
    folder = new Folder(root);
    folder.data("a", "");
  }

  @Test
  void readsAScoringJobWithItsDefaults() {
    JobFile job = folder.file();
    assertThat(job.threads()).isEqualTo(1);
    assertThat(job.batchSize()).isEqualTo(32);
    assertThat(job.onBadLine()).isEqualTo(OnBadLine.STOP);
    assertThat(job.dataFiles()).containsExactly(folder.path("a"));
    assertThat(((ScoreSettings) job.purpose()).folder().value()).isEqualTo(folder.path("out"));
    assertThat(folder.notices).isEmpty();
  }

  @Test
  void aNoBreakSpaceIsASpaceExceptInAString() {
    folder.job("thread_num:\u00A02 inspect_var_name: 'a\u00A0b'", "");
    JobFile job = folder.file();
    assertThat(job.threads()).isEqualTo(2);
    assertThat(job.inspected().map(Setting::value)).contains("a\u00A0b");
  }

  @Test
  void readsATrainingJob() {
    folder.write(
        "job.conf", TRAIN.formatted("optimizer: ADAM learning_rate: 0.01 beta2: 0.99 seed: 7"));
    JobFile job = folder.file();
    TrainSettings train = (TrainSettings) job.purpose();
    assertThat(train.optimizer()).isEqualTo(new Optimizer.Adam(0.01f, 0.9f, 0.99f, 1e-8f));
    assertThat(train.seed()).isEqualTo(7);
    assertThat(train.epochs()).isEqualTo(5);
    assertThat(train.parameters()).extracting(Setting::value).containsExactly("w", "b");
    assertThat(job.tables())
        .extracting(table -> table.settings().toString())
        .containsExactly("{embedx_threshold=0}", "the default settings");
    assertThat(folder.notices).isEmpty();
  }

  @Test
  void readsEverySettingOfATableAndItsServers() {
    StringBuilder fields = new StringBuilder("padding_id: 18446744073709551615 ");
    fields.append("dump_slot: true scale_by_batch_size: false ");
    for (var setting : TableSetting.values()) {
      fields.append(fields.indexOf(setting + ":") < 0 ? setting + ": 1 " : "");
    }
    folder.write(
        "job.conf",
        TRAIN.formatted("")
            + "table { name: \"all\" %s }\n"
                .formatted(fields.toString().replace("click_coeff: 1", "click_coeff: 2"))
            + "servers { address: [\"127.0.0.1:10800\", \"[::1]:10810\"] retries: 5 }");
    JobFile job = folder.file();
    assertThat(job.tables().get(2).settings().changes())
        .containsOnlyKeys(EnumSet.complementOf(EnumSet.of(TableSetting.SCALE_DATANORM)))
        .containsValue("18446744073709551615");
    assertThat(folder.notices).singleElement().asString().contains("scale_datanorm has no effect");
    assertThat(job.servers().orElseThrow().servers())
        .usingRecursiveComparison()
        .isEqualTo(Servers.at(List.of("127.0.0.1:10800", "[::1]:10810")).withRetries(5));
    folder.write("job.conf", TRAIN.formatted("") + "table { name: \"t\" cache_rate: 2 }");
    assertThatThrownBy(folder::parse)
        .hasMessageEndingWith("job.conf:8:19: cache_rate must be a number from 0 to 1, but is 2.0");
    folder.write("job.conf", TRAIN.formatted("") + "servers { address: \"localhost\" }");
    assertThatThrownBy(folder::parse)
        .hasMessageEndingWith("job.conf:8:11: a server's address is HOST:PORT, but not localhost");
  }

  @Test
  void noticesEachFieldWithoutEffect() {
    folder.job("batch_size: 4 max_epoch: 3", "");
    folder.write(
        "feed.conf",
        "batch_size: 8\ncsv_desc {}\n" + Folder.FEED.replace("\"uint64\"", "\"uint64\" shape: 1"));
    assertThat(folder.file().batchSize()).isEqualTo(4);
    folder.write("job.conf", TRAIN.formatted("optimizer: ADAGRAD momentum: 0.9"));
    folder.parse();
    assertThat(folder.notices)
        .containsExactly(
            "feed.conf:1:1: batch_size has no effect, as the job sets its own, 4",
            "feed.conf:5:38: shape has no effect without is_dense",
            "feed.conf:2:1: csv_desc has no effect with MultiSlotDataFeed",
            "job.conf:3:17: max_epoch has no effect in a scoring job",
            "job.conf:5:41: momentum has no effect with ADAGRAD");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          threads: 2                  | job.conf:3:3: there is no field threads here; there are: thread_num, max_epoch
          thread_num: 0               | job.conf:3:3: thread_num must be from 1 to 1024, but is 0
          thread_num: two             | job.conf:3:15: couldn't parse integer
          batch_size: 1 batch_size: 2 | job.conf:3:27: batch_size is given twice
          on_bad_line: SKIP           | job.conf:3:16: expected one of STOP, SET_ASIDE
          inspect_var_name: loss      | job.conf:3:21: expected a string in straight quotes
          inspect_var_name: ''        | job.conf:3:3: inspect_var_name is empty
          init_prog_file: 'x.ir'      | job.conf:3:3: x.ir: no such file
          datafeed_class: 'Tsv'       | job.conf:3:3: there is no feed Tsv; there are: MultiSlotDataFeed,
          } train {                   | job.conf: a job has either a score block or a train block
          """)
  void pointsAtAFaultInTheJobFile(String field, String message) {
    folder.job(field, "");
    assertThat(folder.failure(folder::parse)).startsWith(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          name: 'CsvDataFeed'                                      | job.conf:2:20: datafeed_class is MultiSlotDataFeed, but feed.conf:1:1 says CsvDataFeed
          batch_size: 4                                            | feed.conf: MultiSlotDataFeed needs a data_feed_file with
          multi_slot_desc { slots { name: 'x' } }                  | feed.conf:1:19: slots needs type
          multi_slot_desc { slots { name: 'x' type: 'int' } }      | feed.conf:1:37: a slot's type is
          multi_slot_desc { slots { name: 'x' } slots { name: 'x' } } | feed.conf:1:47: slots has the name x twice
          multi_slot_desc { slots { name: 'x' type: 'float' is_dense: true shape: 0 } } | feed.conf:1:66: a size is at least 1
          """)
  void pointsAtAFaultInTheFeedFile(String feed, String message) {
    folder.write("feed.conf", feed);
    assertThat(folder.failure(folder::parse)).startsWith(message);
  }

  @Test
  void refusesAnOptimizerThatCannotWork() {
    folder.write("job.conf", TRAIN.formatted("momentum: 1"));
    assertThat(folder.failure(folder::parse))
        .isEqualTo("job.conf:5:22: momentum must be at least 0 and below 1, but is 1.0");
  }

  @Test
  void aListHasPathsFromItsOwnFolder() {
    List<Path> files =
        List.of(folder.write("d/1", ""), folder.write("d/2 b", ""), folder.write("d/3", ""));
    Path list = folder.write("d/list", "\uFEFF1\t\"2 b\"\r\n\r\n " + files.get(2));
    assertThat(FileList.read(list)).extracting(Setting::value).isEqualTo(files);
    folder.write("d/list", "1\n2 b");
    assertThat(folder.failure(() -> FileList.read(list)))
        .isEqualTo("d/list:2:1: d/2: no such file; a path with spaces goes in quotes");
    folder.write("d/list", " \n");
    assertThat(folder.failure(() -> FileList.read(list))).isEqualTo("d/list: lists no data files");
  }

  @Test
  void saysWhatAMissingOrMistakenFieldIsFor() {
    folder.write("job.conf", "base_param { filelist: 'list' init_prog_file: 'model.ir' } train {}");
    assertThat(folder.failure(folder::parse)).endsWith("needs model_path and model_prefix");
    folder.write(
        "job.conf",
        "base_param { filelist: 'list' init_prog_file: 'model.ir' } score { path: 'o' }");
    assertThat(folder.failure(folder::parse))
        .contains("needs datafeed_class, which is one of Multi");
    folder.write("list", "id,x0,x1");
    assertThat(folder.failure(folder::parse)).endsWith("has the paths of data files, and no data");
  }
}
