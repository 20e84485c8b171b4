package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Ensemble;
import dev.ingot.ir.op.Ensemble.Aggregate;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.SplitTable;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Random forests with whole numbers in their leaves, so that every sum is exact. */
class TreeEnsembleTest {
  private static final int FEATURES = 19;
  private static final int LEAVES = 50;

  /** Features and thresholds are both drawn from these, and so often meet. */
  private static final float[] VALUES = {
    Float.NEGATIVE_INFINITY,
    -2,
    Math.nextUp(-2f),
    -Float.MIN_VALUE,
    -0f,
    0,
    Float.MIN_VALUE,
    1,
    Float.MAX_VALUE,
    Float.POSITIVE_INFINITY,
    Float.NaN,
    Float.intBitsToFloat(-1)
  };

  private final Random random = new Random(1);

  @ParameterizedTest
  @EnumSource
  void reachesTheLeavesThatTheEvaluatorDoes(CpuPath path) {
    Graph graph = new Graph("forests");
    Node x =
        graph.add(
            "x",
            Node.input(
                new TensorType(ElementType.F32, List.of(Dim.symbol("n"), Dim.of(FEATURES)))));
    Node doubles = graph.add("d", Node.input(x.type().withElement(ElementType.F64)));
    List<Node> forests =
        List.of(
            forest(x, 1, 1, 1, Aggregate.SUM),
            forest(x, 3, 9, 1, Aggregate.SUM),
            forest(x, 2, 700, 1, Aggregate.SUM),
            forest(x, 1, 700, 3, Aggregate.SUM),
            forest(x, 2, 5, 17, Aggregate.SUM),
            forest(x, 1, 11, 96, Aggregate.SUM),
            forest(x, 1, 3, 500, Aggregate.SUM),
            forest(x, 2, 7, 2, Aggregate.MIN),
            forest(doubles, 2, 7, 2, Aggregate.MAX));
    forests.forEach(forest -> graph.addOutput(graph.add(graph.freshName("y"), forest)));
    path.use(
        graph,
        model -> {
          for (int rows : new int[] {1, 0, 7, 131}) {
            Tensor features = values(rows, FEATURES);
            Map<String, Tensor> inputs = Map.of("x", features, "d", features.cast(ElementType.F64));
            assertThat(model.run(inputs)).isEqualTo(Evaluator.run(graph, inputs));
          }
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "DEFAULT; 0, 1; 0, 1, -1, 0; split 0 has the child 1",
        "DEFAULT; 0, 1; 2, -1, -1, 0; tree 0 reads feature 2, but a row has 2",
        "DEFAULT; 0, 2; 0, -1, -1, 0; tree 1 has the splits from 2 up to 2",
        "NO_JIT_KERNELS; 0, 1; 0, 0, -1, 0; split 0 has the child 0",
        "NO_JIT_KERNELS; 0, 1; 0, -1, -4, 0; nor one of 3 leaves"
      })
  void refusesTreesThatLeadNowhere(CpuPath path, String roots, String split, String message) {
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: f32[1, 2]) -> (y) {
              param roots: i32[1, 2] = [[%s]]
              param splits: i32[2, 4] = [[%s], [1, -2, -3, 0]]
              param thresholds: f32[2] = zeros
              param leaves: f32[3, 1] = ones
              y = tree_ensemble(x, roots, splits, thresholds, leaves)
            }"""
                .formatted(roots, split));

    assertThatThrownBy(() -> path.use(graph, model -> model.run(Map.of("x", values(1, 2)))))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining(message);
  }

  private Node forest(Node x, int groups, int trees, int width, Aggregate aggregate) {
    int[] roots = new int[groups * trees];
    IntStream.Builder table = IntStream.builder();
    int count = 0;
    for (int tree = 0; tree < roots.length; tree++) {
      roots[tree] = count;
      for (int end = count + random.nextInt(1, 40); count < end; count++) {
        table
            .add(random.nextInt(FEATURES))
            .add(child(count, end))
            .add(child(count, end))
            .add(random.nextInt(2));
      }
    }
    ElementType type = x.type().element();
    return Node.call(
        OpCall.of(Ensemble.TREE_ENSEMBLE).with(Ensemble.AGGREGATE, aggregate),
        x,
        Node.constant(Tensor.of(roots, groups, trees)),
        Node.constant(Tensor.of(table.build().toArray(), count, SplitTable.COLUMNS)),
        Node.constant(values(count).cast(type)),
        Node.constant(
            Tensor.of(random.ints((long) LEAVES * width, -99, 99).toArray(), LEAVES, width)
                .cast(type)));
  }

  private int child(int split, int end) {
    int later = split + random.nextInt(1, 6);
    return later < end && random.nextInt(4) > 0 ? later : SplitTable.leaf(random.nextInt(LEAVES));
  }

  private Tensor values(long... shape) {
    float[] values = new float[Tensor.elementCount(shape)];
    for (int i = 0; i < values.length; i++) {
      values[i] = VALUES[random.nextInt(VALUES.length)];
    }
    return Tensor.of(values, shape);
  }
}
