package dev.ingot.executor.train;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.checkpoint.ClassNames;
import dev.ingot.executor.Folder;
import dev.ingot.executor.Summary;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Training on tables as people have them: sorted, with labels as text, and with gaps. */
class ClassifierTest {
  private static final String LOSS =
      "loss_function: SOFTMAX_CROSS_ENTROPY prediction: 'logits' label: 'kind' optimizer: ADAM learning_rate: 0.2 ";

  @TempDir Path root;
  private Folder folder;

  @BeforeEach
  void writeFiles() {
    folder = Jobs.kinds(root);
  }

  private List<Summary> train(String base, String train) {
    Jobs.train(folder, "datafeed_class: 'CsvDataFeed' " + base, LOSS + train, "");
    return folder.parse().run();
  }

  private double accuracy(String prefix, String train) {
    return train("model_prefix: '" + prefix + "'", "validation_filelist: 'list' " + train)
        .get(0)
        .heldOut()
        .orElseThrow()
        .accuracy()
        .orElseThrow();
  }

  @Test
  void learnsSortedFilesInOneEpochOnlyByShuffling() {
    assertThat(accuracy("shuffled", "")).isEqualTo(1);
    assertThat(accuracy("listed", "shuffle: false")).isLessThan(0.9);
  }

  @Test
  void predictsTheNamesThatTheCheckpointKeeps() {
    train("", "");
    folder.data("new", "id,x\nfirst,2.9\nsecond,0.1\nthird,-3\n");

    assertThat(folder.notices).contains("the classes of kind are \"large\", \"medium\", \"small\"");
    for (String model : List.of("init_prog_file", "init_model_file")) {
      folder.job(
          "datafeed_class: 'CsvDataFeed' " + model + ": 'out/m_epoch0.model'",
          "format: CSV keep: 'id' outputs: 'predicted_kind'");
      folder.run();
      assertThat(folder.read("out/new"))
          .isEqualTo("id,predicted_kind\nfirst,large\nsecond,medium\nthird,small\n");
    }
  }

  @Test
  void keepsTheNumbersOfItsInitialModelsClasses() {
    train("", "classes: ['small', 'medium', 'large']");
    folder.write("list", "b c");

    train("model_prefix: 'more' init_model_file: 'out/m_epoch0.model'", "");

    assertThat(classesOf("more").names()).containsExactly("small", "medium", "large");
  }

  private ClassNames classesOf(String prefix) {
    return Checkpoint.read(folder.path("out/" + prefix + "_epoch0.model")).manifest().classes();
  }

  @Test
  void keepsTheNamesWhileItLearnsFromNumberedClassesInSlots() {
    train("", "");
    folder.write(
        "feed.conf",
        """
        multi_slot_desc {
          slots { name: "x" type: "float" is_dense: true is_used: true }
          slots { name: "kind" type: "float" is_dense: true is_used: true }
        }
        """);
    folder.data("a", "1 3 1 0\n");
    Jobs.train(folder, "model_prefix: 'more' init_model_file: 'out/m_epoch0.model'", LOSS, "");
    folder.run();

    assertThat(classesOf("more")).isNotNull().isEqualTo(classesOf("m"));
  }

  @Test
  void findsNewClassesForANewHead() {
    train("", "");
    folder.write(
        "model.ir",
        """
        graph sides(x: f32[n, 1]) -> (logits) {
          param w: f32[3, 1] = zeros
          param head: f32[2, 3] = zeros
          logits = linear(linear(x, w), head)
        }
        """);
    folder.data("a", "x,kind\n-1,left\n1,right\n");

    train("model_prefix: 'sides' init_model_file: 'out/m_epoch0.model'", "");

    assertThat(classesOf("sides").names()).containsExactly("left", "right");
  }

  @Test
  void takesAWordForMissingAsAClassOnlyIfALogitIsLeftForIt() {
    folder.data("a", "x,kind\n1,a\n2,NA\n3,b\n4,c\n");
    train("on_bad_line: SET_ASIDE", "");
    folder.data("a", "x,kind\n1,mild\n2,none\n3,severe\n");
    train("model_prefix: 'pain'", "");

    assertThat(classesOf("m").names()).containsExactly("a", "b", "c");
    assertThat(folder.read("out/m_set_aside.txt")).contains("a:3: column \"kind\": \"NA\" is none");
    assertThat(classesOf("pain").names()).containsExactly("mild", "none", "severe");
  }

  @Test
  void predictsFromLogitsThatHaveNoName() {
    folder.write(
        "model.ir",
        """
        graph g(x: f32[n, 1], kind: f32[n, 1]) -> (loss) {
          param w: f32[1, 1] = zeros
          loss = reduce_mean(sigmoid_cross_entropy(linear(x, w), kind), axes=[0, 1])
        }
        """);
    folder.data("a", "x,kind\n-1,no\n1,yes\n");
    Jobs.train(folder, "datafeed_class: 'CsvDataFeed'", "", "");
    folder.run();

    Graph served = Checkpoint.read(folder.path("out/m_epoch0.model")).servingGraph();
    Tensor x = Tensor.of(new float[] {1, -1}, 2, 1);
    assertThat(Evaluator.run(served, Map.of("x", x)).get("predicted_kind").toStringArray())
        .containsExactly("yes", "no");
  }

  @Test
  void countsAHeldOutNanAsAWrongPrediction() {
    folder.write("feed.conf", "batch_size: 8 csv_desc { missing: NAN }");
    folder.write("held", "x,kind\n,large\n3,large\n");
    folder.write("held.list", "held");

    Summary epoch = train("", "validation_filelist: 'held.list'").get(0);

    assertThat(epoch.heldOut().orElseThrow().accuracy()).hasValue(0.5);
  }

  @Test
  void takesTheSecondOfTwoClassesForThePositiveOne() {
    folder.write(
        "model.ir",
        """
        graph g(x: f32[4, 1], kind: i64[4, 1]) -> (loss, logit) {
          param w: f32[1, 1] = zeros
          logit = linear(x, w)
          loss = sigmoid_cross_entropy(logit, cast(kind, type="f32"))
        }
        """);
    folder.data("a", "x,kind\n-1,no\n1,yes\n");
    // The positives beat 2 and 1 of the 3 negatives, and the second ties with another.
    folder.write("held", "x,kind\n2,yes\n1,yes\n-1,no\n1,no\n3,no\n");
    folder.write("held.list", "held");
    Jobs.train(folder, "datafeed_class: 'CsvDataFeed'", "validation_filelist: 'held.list'", "");

    assertThat(folder.run().toString())
        .containsPattern("; held out: 5 examples, loss 0.693\\d+, accuracy 0.6000, AUC 0.5833$");
    Graph served = Checkpoint.read(folder.path("out/m_epoch0.model")).servingGraph();
    Tensor x = Tensor.of(new float[] {1, -1, 2, -2}, 4, 1);
    assertThat(Evaluator.run(served, Map.of("x", x)).get("predicted_kind").toStringArray())
        .containsExactly("yes", "no", "yes", "no");
  }

  @Test
  void makesNoClassOfAStrayWordAmongNumbers() {
    folder.data("a", "x,kind\n1,N/A\n2,0\n3,1\n");

    assertThat(folder.failure(() -> train("", "")))
        .startsWith("a:2: column \"kind\": expected a number, but found \"N/A\"");
  }

  @Test
  void refusesMoreLabelsThanLogitsAndOneThatIsNotListed() {
    folder.data("a", "x,kind\n1,a\n2,b\n3,c\n4,C\n");

    assertThat(folder.failure(() -> train("", "")))
        .contains("logits tells 3 classes apart, but kind has \"C\", \"a\", \"b\", \"c\"");
    assertThat(folder.failure(() -> train("", "classes: ['a', 'b', 'c']")))
        .isEqualTo("a:5: column \"kind\": \"C\" is none of the classes \"a\", \"b\", \"c\"");
  }

  @Test
  void pointsAtTheMissingValueThatSpoilsALoss() {
    folder.write("feed.conf", "csv_desc { missing: NAN }");
    folder.data("a", "id,x,kind\nA,1,0\nB,2,\nC,,1\nD,3,2\n");

    assertThat(folder.failure(() -> train("on_bad_line: SET_ASIDE", "")))
        .isEqualTo(
            "a:4: in epoch 0, at a batch with this line, which has a NaN: the loss is NaN, which is not finite");
    assertThat(folder.read("out/m_set_aside.txt")).contains("a:3: ", "an example needs its label");
  }

  @Test
  void refusesToGoOnInAnotherOrder() {
    train("", "shuffle: false");

    assertThat(folder.failure(() -> train("max_epoch: 2", "")))
        .contains("m_epoch0.model was trained with shuffle: false");
  }
}
