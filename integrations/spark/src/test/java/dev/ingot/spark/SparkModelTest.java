package dev.ingot.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.AtomicFile;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkModelTest {
  @TempDir static Path folder;

  private static SparkSession spark;
  private static SparkModel summer;

  @BeforeAll
  static void start() {
    spark = LocalSpark.session();
    summer =
        compile(
            """
            graph summer(x: f32[n, k], scale: i32[n, 1]) -> (total, scaled, large) {
              total = reduce_sum(x, axes=[1])
              scaled = mul(x, cast(scale, type="f32"))
              large = greater(total, 100)
            }
            """);
  }

  @Test
  void appendsOutputsInOrderWithOneModelForAllTasks() {
    Dataset<Row> rows =
        spark
            .range(0, 300, 1, 4)
            .selectExpr(
                "id", "array_repeat(id / 2, int(1 + id div 110)) as features", "2 as Scale");
    Dataset<Row> scored = summer.withInput("x", "features").withBatchSize(32).apply(rows);
    assertThat(scored.schema().simpleString())
        .endsWith("total:float,scaled:array<float>,large:boolean>");
    List<Row> results = scored.collectAsList();
    assertThat(results).hasSize(300);
    for (int id = 0; id < 300; id++) {
      Row row = results.get(id);
      int count = 1 + id / 110;
      assertThat(row.getLong(0)).isEqualTo(id);
      assertThat(row.getFloat(3)).isEqualTo(count * id / 2f);
      assertThat(row.<Float>getList(4)).isEqualTo(Collections.nCopies(count, (float) id));
      assertThat(row.getBoolean(5)).isEqualTo(count * id > 200);
    }
    // Each load of the model has one first stream, and no executor here has cores for a third.
    MapFunction<Row, String> streams =
        row ->
            Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("ingot-Summer-"))
                .sorted()
                .collect(Collectors.joining(" "));
    assertThat(scored.filter("id % 75 = 0").map(streams, Encoders.STRING()).collectAsList())
        .hasSize(4)
        .allMatch(names -> names.matches("ingot-Summer-0( ingot-Summer-1)?"));
  }

  @Test
  void fillsUpAFixedBatchFromNestedArrays() {
    SparkModel model =
        compile("graph fixed(x: f32[4, 2, 1]) -> (y, z) {\n y = neg(x)\n z = abs(x)\n}");
    Dataset<Row> rows = spark.range(1, 6, 1, 1).selectExpr("array(array(id), array(1L)) as x");
    assertThat(model.withOutput("y", "out").apply(rows).collectAsList())
        .extracting(row -> row.size() + " " + row.getList(1))
        .containsExactly(
            "2 [-1.0, -1.0]",
            "2 [-2.0, -1.0]",
            "2 [-3.0, -1.0]",
            "2 [-4.0, -1.0]",
            "2 [-5.0, -1.0]");
  }

  @Test
  void feedsKeysToAGeneratedClassOnTheClassPath() throws IOException, ClassNotFoundException {

    Path jar =
        jar(
            "graph bags(ids: u64[n, *]) -> (y) {\n table t: f32[2]\n y = embedding_bag(t, ids, combine=\"sum\")\n}");
    spark.addArtifact(jar.toString());
    try (URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()})) {
      SparkModel model = SparkModel.of(loader.loadClass("net.Bags").asSubclass(Model.class));
      Dataset<Row> rows = spark.range(0, 3, 1, 1).selectExpr("array_repeat(-1L, int(id)) as ids");
      assertThat(model.apply(rows).collectAsList())
          .extracting(row -> row.getList(1).toString())
          .containsExactly("[0.0, 0.0]", "[0.0, 0.0]", "[0.0, 0.0]");
    }
  }

  @Test
  void passesNullsOnAsMissingValuesIfAsked() {
    SparkModel model =
        compile(
            """
            graph gaps(x: f32[n, 2], city: string[n]) -> (y, place) {
              param cities: string[2] = ["Rome", ""]
              y = neg(x)
              place = index_of(city, cities)
            }
            """);
    Dataset<Row> rows =
        spark
            .range(0, 2, 1, 1)
            .selectExpr("array(nullif(id, 0), 2) as x", "if(id = 0, null, 'Rome') as city");

    assertThat(model.withNullAsMissing(true).apply(rows).collectAsList())
        .extracting(row -> row.getList(2) + " " + row.get(3))
        .containsExactly("[NaN, -2.0] 1", "[-1.0, -2.0] 0");
  }

  @Test
  void makesACallForEachRowOfAModelWithoutBatches() {
    SparkModel model = compile("graph lone(x: f32[k], s: f32[]) -> (y) {\n y = mul(x, s)\n}");
    Dataset<Row> rows = spark.range(1, 3, 1, 1).selectExpr("sequence(1, id) as x", "id as s");

    assertThat(model.withoutBatches().apply(rows).collectAsList())
        .extracting(row -> row.getList(2).toString())
        .containsExactly("[1.0]", "[2.0, 4.0]");
  }

  @Test
  void namesAColumnThatDoesNotSuit() {
    assertThatThrownBy(() -> apply("id as y", "1 as scale"))
        .hasMessage("the input x: f32[n, k] needs one column x, but the columns are [y, scale]");
    assertThatThrownBy(() -> apply("id as x", "1.5d as scale"))
        .hasMessage("column scale is double, which cannot feed the input scale: i32[n, 1]");
    assertThatThrownBy(() -> apply("id as x", "1 as scale", "0 as total"))
        .hasMessage(
            "there is a column total already; give the output total another with withOutput");
    assertThatThrownBy(() -> summer.withOutput("sum", "s"))
        .hasMessageStartingWith("there is no output sum");
    assertThatThrownBy(() -> apply("array(id, null) as x", "1 as scale").collectAsList())
        .hasRootCauseMessage("column x has a null; withNullAsMissing(true) passes it on");
    assertThatThrownBy(() -> apply("id as x", "3000000000 as scale").collectAsList())
        .hasRootCauseMessage("column scale has 3000000000, which is out of the range of i32");
  }

  private static Dataset<Row> apply(String... columns) {
    return summer.apply(spark.range(0, 1, 1, 1).selectExpr(columns));
  }

  /** All jars have one name, which Spark by itself would refuse. */
  private static SparkModel compile(String graph) {
    return SparkModel.of(jar(graph));
  }

  private static Path jar(String graph) {
    Path own = folder.resolve(Integer.toString(graph.length()));
    AtomicFile.write(own.resolve("model.ir"), graph);
    String name =
        "net." + Character.toUpperCase(graph.charAt(6)) + graph.substring(7, graph.indexOf('('));
    Ingot.compile(own.resolve("model.ir"), CompileOptions.defaults().withClassName(name))
        .writeJar(own.resolve("model.jar"));
    return own.resolve("model.jar");
  }
}
