package dev.ingot.executor.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.offload.OffloadFile;
import dev.ingot.executor.Folder;
import dev.ingot.executor.Job;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.JobOptions;
import dev.ingot.executor.JobProgram;
import dev.ingot.executor.Summary;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrainingTest {
  private static final String ADAM = "optimizer: ADAM learning_rate: 0.05";
  private static final String TABLE = "table { name: 'rows' embedx_threshold: 0 }";

  @TempDir Path root;
  private Folder folder;

  @BeforeEach
  void writeFiles() {
    folder = Jobs.clicks(root);
  }

  private List<Summary> train(String base, String train) {
    Jobs.train(folder, base, train, TABLE);
    return folder.parse().run();
  }

  private byte[] bytes(String name) throws IOException {
    return Files.readAllBytes(folder.path("out/" + name + ".model"));
  }

  /** Returns all that training has left in a checkpoint, but for the digest of its job. */
  private List<Object> contents(String name) throws IOException {
    Checkpoint checkpoint = Checkpoint.read(folder.path("out/" + name + ".model"));
    var state = new ByteArrayOutputStream();
    checkpoint.readOptimizer(in -> in.transferTo(state));
    try (TableStore store = TableStore.embedded()) {
      checkpoint.loadTables(store, checkpoint.graph());
      store.write(state, Selection.all());
    }
    return List.of(
        value(name, "w"),
        value(name, "b"),
        checkpoint.manifest().steps(),
        ByteBuffer.wrap(state.toByteArray()));
  }

  private Tensor value(String checkpoint, String parameter) {
    return Checkpoint.read(folder.path("out/" + checkpoint + ".model"))
        .graph()
        .node(parameter)
        .orElseThrow()
        .load();
  }

  @Test
  void learnsOnSeveralThreadsAndServesWhatItScores() {
    List<Summary> epochs = train("thread_num: 2 max_epoch: 4 inspect_var_name: 'label'", ADAM);
    double clicks =
        (folder.read("a") + folder.read("b")).lines().filter(line -> line.startsWith("1 1")).count()
            / 600.0;
    assertThat(epochs)
        .hasSize(4)
        .allSatisfy(
            epoch -> {
              assertThat(epoch.examples()).isEqualTo(600);
              assertThat(epoch.inspected().orElseThrow().value()).isCloseTo(clicks, within(1e-6));
            });

    folder.job("init_model_file: 'out/m_epoch3.model' inspect_var_name: 'loss'", "outputs: 'p'");
    assertThat(folder.run().inspected().orElseThrow().value()).isLessThan(0.1);

    Path jar = folder.path("serving.jar");
    Ingot.compile(folder.path("out/m_epoch3.model")).writeJar(jar);
    String[] line = folder.read("a").lines().findFirst().orElseThrow().split(" ");
    try (Model model = Ingot.load(jar, LoadOptions.defaults())) {
      Map<String, Tensor> outputs =
          model.run(
              Map.of(
                  "ids",
                      Tensor.ragged(
                          new long[] {Long.parseLong(line[3]), Long.parseUnsignedLong(line[4])},
                          new int[] {0, 2}),
                  "x",
                      Tensor.of(
                          new float[] {Float.parseFloat(line[6]), Float.parseFloat(line[7])},
                          1,
                          2)));
      assertThat(outputs).containsOnlyKeys("p");
      assertThat(outputs.get("p").getDouble(0))
          .isCloseTo(
              Double.parseDouble(folder.read("out/a").lines().findFirst().orElseThrow()),
              within(1e-6));
    }
  }

  @Test
  void givesTheSameBitsForOneSeedHoweverItIsInterrupted() throws IOException {
    train("max_epoch: 3", ADAM);
    byte[] whole = bytes("m_epoch2");
    List<Object> learnt = contents("m_epoch2");
    assertThat(folder.parse().run()).isEmpty();

    Files.delete(folder.path("out/m_epoch2.model"));
    Files.write(folder.path("out/m_epoch1.model"), Arrays.copyOf(bytes("m_epoch1"), 500));
    assertThat(folder.parse().run()).map(Summary::pass).containsExactly("epoch 1", "epoch 2");
    assertThat(bytes("m_epoch2")).isEqualTo(whole);
    assertThat(folder.notices)
        .anyMatch(notice -> notice.startsWith("out/m_epoch1.model: is damaged"))
        .contains("training goes on from out/m_epoch0.model");

    Files.delete(folder.path("out/m_epoch2.model"));
    assertThat(train("max_epoch: 3 init_model_file: 'out/m_epoch1.model'", ADAM))
        .map(Summary::pass)
        .containsExactly("epoch 2");
    assertThat(contents("m_epoch2")).isEqualTo(learnt);

    Jobs.train(folder, "max_epoch: 3", ADAM + " seed: 1", TABLE);
    assertThat(folder.overwrite()).hasSize(3);
    assertThat(contents("m_epoch2")).isNotEqualTo(learnt);
  }

  @Test
  void goesOnUnderAnotherPrefixWithTheOptimisersState() throws IOException {
    String inOrder = ADAM + " shuffle: false";
    train("max_epoch: 2", inOrder);

    train("model_prefix: 'next' init_model_file: 'out/m_epoch0.model'", inOrder);

    assertThat(contents("next_epoch0")).isEqualTo(contents("m_epoch1"));
  }

  @Test
  void learnsTheSameWithHeldOutDataAndMeasuresWhatScoringDoes() throws IOException {
    train("model_prefix: 'plain' max_epoch: 2", ADAM);
    folder.write("held.list", "a");
    Summary.HeldOut heldOut =
        train("max_epoch: 2", ADAM + " validation_filelist: 'held.list'")
            .get(1)
            .heldOut()
            .orElseThrow();

    assertThat(bytes("m_epoch1")).isEqualTo(bytes("plain_epoch1"));
    folder.write("list", "a");
    folder.job("init_model_file: 'out/m_epoch1.model' inspect_var_name: 'loss'", "outputs: 'p'");
    assertThat(heldOut.loss())
        .isCloseTo(folder.run().inspected().orElseThrow().value(), within(1e-6));
  }

  @Test
  void givesTheSameBitsWithTheOptimiserOnDisk() throws IOException {
    train("max_epoch: 2", ADAM);
    Jobs.train(folder, "max_epoch: 2 model_prefix: 'disk'", ADAM, TABLE);
    Offload offload =
        OffloadFile.read(
            folder.write(
                "offload.json",
                "{\"offload_optimizer\": {\"device\": \"nvme\", \"nvme_path\": \"scratch\"}}"));
    Job.parse(
            folder.path("job.conf"),
            JobOptions.defaults()
                .withListener(folder)
                .withLoad(LoadOptions.defaults().withThreads(1).withOffload(offload)))
        .run();
    assertThat(bytes("disk_epoch1")).isEqualTo(bytes("m_epoch1"));
    assertThat(folder.path("scratch")).isEmptyDirectory();
  }

  @Test
  void trainsOnlyWhatIsNamedAndKeepsWhatWasLearntBefore() {
    train("model_param_names: 'w'", ADAM);
    assertThat(value("m_epoch0", "b")).isEqualTo(Tensor.zeros(ElementType.F32, 1));
    train("model_prefix: 'n' init_model_file: 'out/m_epoch0.model' model_param_names: 'b'", ADAM);
    Checkpoint second = Checkpoint.read(folder.path("out/n_epoch0.model"));
    assertThat(second.manifest().learnt()).containsExactly("b", "w");
    assertThat(value("n_epoch0", "w")).isEqualTo(value("m_epoch0", "w"));
    assertThat(value("n_epoch0", "b").getDouble(0)).isNotZero();
    try (TableStore store = TableStore.embedded()) {
      second.loadTables(store, second.graph());
      assertThat(store.sparse("rows").keys()).isEmpty();
    }
    assertThat(folder.notices).anyMatch(notice -> notice.startsWith("the optimiser starts afresh"));
  }

  @Test
  void stopsAtALossThatIsNotFinite() {
    folder.write(
        "model.ir",
        "graph g(label: f32[n, 1], x: f32[n, 2]) -> (loss) {\n param w: f32[1, 2] = ones\n loss = squared_error(linear(x, w), label)\n}");
    folder.write("feed.conf", Folder.FEED);
    folder.data("a", "1 0 1 0 2 1 1\n1 0 1 0 2 1 1\n1 0 1 0 2 1e30 1\n");
    Jobs.train(folder, "batch_size: 2", "shuffle: false", "");
    assertThat(folder.failure(folder::run))
        .isEqualTo(
            "a:3: in epoch 0, at the batch that ends on line 3: the loss is Infinity, which is not finite");
    assertThat(folder.path("out")).isDirectoryNotContaining("glob:**.{model,partial}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "sqrt(mul(w, x)) | the gradient of the loss for w is not finite",
        "mul(mul(w, 1e30), exp(x)) | after epoch 0, w is not finite"
      })
  void savesNothingThatIsNotFinite(String loss, String message) {
    folder.write(
        "model.ir",
        "graph g(x: f32[n, 2]) -> (loss) {\n param w: f32[2] = ones\n loss = " + loss + "\n}");
    folder.write("feed.conf", Folder.FEED);
    folder.data("a", "1 0 1 0 2 0 1\n");
    Jobs.train(folder, "", "learning_rate: 1e30", "");
    assertThat(folder.failure(folder::run)).contains(message);
    assertThat(folder.path("out")).isDirectoryNotContaining("glob:**.{model,partial}");
  }

  @ParameterizedTest
  @CsvSource({"'', 5", "seed: 0, 0"})
  void givesATableTheJobsSeedUnlessItHasItsOwn(String field, long seed) {
    Jobs.train(folder, "", "seed: 5", "table { name: 'rows' " + field + " }");
    folder.run();
    try (TableStore store = TableStore.embedded()) {
      Checkpoint.read(folder.path("out/m_epoch0.model")).loadTables(store, Selection.all());
      assertThat(store.table("rows").spec().settings().text(TableSetting.SEED))
          .isEqualTo(Long.toString(seed));
    }
  }

  @Test
  void scoresWithWhatWasDrawnAndLeavesAMaskAlone() {
    folder.write(
        "model.ir",
        """
      graph g(label: f32[n, 1], x: f32[n, 2]) -> (y) {
        param drawn: f32[2, 2] = glorot(seed=1)
        trainable param mask: f32[2] = [0, -inf]
        trainable param w: f32[1, 2] = ones
        y = linear(max(linear(x, drawn), mask), w)
      }
      """);
    folder.write("feed.conf", Folder.FEED);
    folder.data("a", "1 0 1 0 2 1 2\n");
    Jobs.train(
        folder, "", "seed: 5 loss_function: SQUARED_ERROR prediction: 'y' label: 'label'", "");
    folder.run();
    assertThat(folder.notices)
        .contains("not trained, for having no effect on loss or not being finite: mask");

    // A checkpoint as the graph has its loss, and trains no more than it did.
    Jobs.train(folder, "init_prog_file: 'out/m_epoch0.model' model_prefix: 'n'", "", "");
    folder.run();
    Checkpoint second = Checkpoint.read(folder.path("out/n_epoch0.model"));
    assertThat(second.manifest().trained()).containsExactly("w");

    folder.job("init_model_file: 'out/n_epoch0.model'", "");
    folder.run();
    double served =
        Evaluator.run(second.servingGraph(), Map.of("x", Tensor.of(new float[] {1, 2}, 1, 2)))
            .get("y")
            .getDouble(0);
    assertThat(Double.parseDouble(folder.read("out/a"))).isCloseTo(served, within(1e-5));
  }

  @Test
  void overwritesNeitherItsStartNorWhatItCannotRead() throws IOException {
    train("max_epoch: 2", ADAM);
    Files.copy(folder.path("out/m_epoch1.model"), folder.path("out/day_epoch0.model"));
    assertThat(
            folder.failure(
                () -> train("model_prefix: 'day' init_model_file: 'out/day_epoch0.model'", ADAM)))
        .contains("would overwrite out/day_epoch0.model, which it starts from");

    Jobs.train(folder, "", "", TABLE);
    folder.overwrite();
    assertThat(folder.notices)
        .contains(
            "out/m_epoch1.model and any other after epoch 0 are not of this job, and stay as they are");

    try (var zip = FileSystems.newFileSystem(folder.path("out/m_epoch0.model"))) {
      Files.writeString(zip.getPath("checkpoint.json"), "{\"format\": 2}");
    }
    assertThat(folder.failure(folder::run)).contains("has checkpoint format 2");
  }

  @Test
  void countsAndListsTheLinesThatItSetsAside() throws IOException {
    Path list = folder.write("lists/bad.txt", "of an earlier run\n");
    Files.createSymbolicLink(
        Files.createDirectory(folder.path("out")).resolve("m_set_aside.txt"), list);
    folder.write("b", "1 0 oops\n" + folder.read("b"));
    assertThat(train("max_epoch: 2 on_bad_line: SET_ASIDE", ADAM))
        .allMatch(epoch -> epoch.examples() == 600 && epoch.setAside() == 1);
    assertThat(folder.read("lists/bad.txt"))
        .hasLineCount(1)
        .contains("b:1:")
        .endsWith("\t1 0 oops\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          model_param_names: 'spare' | | | job.conf:2:3: spare has no effect on loss, so it cannot be trained
          model_param_names: 'logit' | | | job.conf:2:3: logit is neither a parameter nor a table
          model_param_names: 'v' | | | job.conf:2:3: graph clicks has no value v
          inspect_var_name: 'v' | | | job.conf:2:3: graph clicks has no value v
          model_prefix: 'a/b' | | | job.conf:2:3: model_prefix is the start of a file's name
          init_model_file: 'none.model' | | | job.conf:2:3:
          init_model_file: 'a' | | | a: is damaged, or is no checkpoint
          | | table { name: 'w' } | job.conf:5:9: w is no table
          | | table { name: 'rows' click: 'x' } | job.conf:5:22: x is f32[n, 2], but a click is one float for each example
          | workers: 2 | | job.conf:4:22: several workers need a servers block
          | loss_function: SQUARED_ERROR prediction: 'p' label: 'w' | | job.conf:4:67: w is defined twice
          """)
  void refusesAtThePlace(String base, String train, String blocks, String message) {
    Jobs.train(
        folder,
        Objects.toString(base, ""),
        Objects.toString(train, ""),
        Objects.toString(blocks, ""));
    assertThat(folder.failure(folder::run)).startsWith(message);
  }

  @Test
  void learnsFromTheRestOfABatchAsIfARefusedLineWereNotThere() throws IOException {
    folder.write(
        "model.ir",
        """
        graph g(label: f32[n], x: f32[n, 2], ids: u64[n, *]) -> (loss) {
          table rows: f32[2]
          param w: f32[2, 4] = glorot(seed=1)
          param b: f32[2] = zeros
          logits = linear(concat(embedding_bag(rows, ids, combine="sum"), x, axis=1), w, b)
          loss = softmax_cross_entropy(logits, label)
        }
        """);
    folder.data("a", "1 0 1 5 2 1 2\n1 1 1 6 2 3 4\n");
    train("model_prefix: 'clean'", ADAM);
    folder.data("a", "1 0 1 5 2 1 2\n1 7 1 9 2 0 0\noops\n1 1 1 6 2 3 4\n");
    assertThat(train("on_bad_line: SET_ASIDE", ADAM)).map(Summary::setAside).containsExactly(2L);
    assertThat(contents("m_epoch0")).isEqualTo(contents("clean_epoch0"));
    assertThat(folder.read("out/m_set_aside.txt")).contains("a:2: ", "a:3: ", "\toops");
    folder.data("a", "1 0 1 5 2 1 2\n1 7 1 9 2 0 0\n");
    assertThat(folder.failure(() -> train("model_prefix: 'stop'", ADAM))).startsWith("a:2: ");
  }

  @Test
  void hasItsPrefixToItself() {
    Jobs.train(folder, "", ADAM, TABLE);
    List<String> refusals = new ArrayList<>();
    JobListener rival =
        new JobListener() {
          @Override
          public void finished(Summary summary) {
            refusals.add(folder.failure(folder::run));
          }
        };
    Job.parse(folder.path("job.conf"), JobOptions.defaults().withListener(rival)).run();
    assertThat(refusals)
        .singleElement()
        .asString()
        .endsWith("another job is training under this model_prefix, in out");
  }

  @Test
  void showsTheValuesOfEachStep() {
    train("", ADAM);
    Jobs.train(folder, "model_prefix: 'n' init_model_file: 'out/m_epoch0.model'", ADAM, TABLE);
    Job job = folder.parse();
    JobProgram started = job.runStartup();
    JobProgram loaded = job.loadInitialModel(started);
    assertThat(started.weights()).containsExactlyInAnyOrder("rows", "w", "b", "spare");
    assertThat(started.parameter("b").toFloatArray()).containsExactly(0);
    assertThat(loaded.parameter("b")).isEqualTo(value("m_epoch0", "b"));
    assertThat(loaded.checkpoint()).contains(folder.path("out/m_epoch0.model"));
    assertThat(folder.failure(() -> loaded.parameter("rows"))).endsWith("has no parameter rows");
  }
}
