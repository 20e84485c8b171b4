package dev.ingot.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.compiler.Ingot;
import dev.ingot.executor.Job;
import dev.ingot.executor.JobOptions;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Submits the command and an application to the Spark that {@code -Dingot.spark.home} names, such
 * as 3.5, with the jars of {@code ingot classpath --spark}. It is skipped without that property.
 */
class SparkSubmitTest {
  private static final String HOME = System.getProperty("ingot.spark.home", "");

  private static final String RESULTS = "id,y_0,y_1\nA,-1.0,NaN\nB,-2.0,-3.0";

  @TempDir Path folder;
  private String jars;

  /** Applies the jar in a folder to its data, and then runs the job there. */
  public static final class Application {
    private Application() {}

    public static void main(String[] args) throws IOException {
      SparkSession spark = SparkSession.builder().getOrCreate();
      System.out.println("Spark " + spark.version());
      Path folder = Path.of(args[0]);
      Dataset<Row> rows =
          spark.read().option("header", true).option("inferSchema", true).csv(folder + "/a.csv");
      SparkModel model = SparkModel.of(folder.resolve("model.jar")).withNullAsMissing(true);
      System.out.println(
          model
              .apply(rows.selectExpr("id", "array(x0, x1) as x"))
              .select("id", "y")
              .toJSON()
              .collectAsList());
      JobOptions options = JobOptions.defaults().withSpark(spark.sparkContext().master());
      try (spark) {
        Job.parse(folder.resolve("job.conf"), options).run();
      } catch (IngotException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
  }

  @BeforeEach
  void writeFiles() throws Exception {
    assumeTrue(!HOME.isEmpty(), "-Dingot.spark.home is not set");
    AtomicFile.write(folder.resolve("model.ir"), "graph g(x: f32[n, 2]) -> (y) {\n y = neg(x)\n}");
    AtomicFile.write(folder.resolve("a.csv"), "id,x0,x1\nA,1,\nB,2,3\n");
    AtomicFile.write(folder.resolve("list"), "a.csv");
    AtomicFile.write(folder.resolve("feed.conf"), "name: 'CsvDataFeed' csv_desc { missing: NAN }");
    AtomicFile.write(
        folder.resolve("job.conf"),
        """
        base_param { filelist: "list" init_prog_file: "model.ir" }
        data_feed_file: "feed.conf"
        score { path: "out" format: CSV keep: "id" }
        """);
    jars = run(List.of("../../ingot", "classpath", "--spark")).strip().replace(':', ',');
  }

  @Test
  void runsTheCommand() throws Exception {
    String job = folder.resolve("job.conf").toString();

    submit(
        false,
        "dev.ingot.cli.Main",
        jars.substring(0, jars.indexOf(',')),
        "job",
        job,
        "--spark",
        "local[2]");

    assertThat(folder.resolve("out/a.csv")).hasContent(RESULTS);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void runsAnApplication(boolean ingotFirst) throws Exception {
    Ingot.compile(folder.resolve("model.ir")).writeJar(folder.resolve("model.jar"));

    String printed =
        submit(ingotFirst, Application.class.getName(), applicationJar(), folder.toString());

    assertThat(printed).contains("{\"id\":\"A\",\"y\":[-1.0,\"NaN\"]}");
    if (ingotFirst || !printed.contains("Spark 3.")) {
      assertThat(folder.resolve("out/a.csv")).hasContent(RESULTS);
    } else {
      assertThat(printed).contains("pass --conf spark.driver.userClassPathFirst=true");
    }
  }

  private String applicationJar() throws IOException {
    String entry = Application.class.getName().replace('.', '/') + ".class";
    Path file = folder.resolve("application.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(file));
        InputStream code = getClass().getResourceAsStream("/" + entry)) {
      jar.putNextEntry(new JarEntry(entry));
      code.transferTo(jar);
    }
    return file.toString();
  }

  /** Takes the main class, its jar and its arguments. */
  private String submit(boolean ingotFirst, String... program) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("@conf/jvm.options", "-XX:TieredStopAtLevel=1", "-cp", HOME + "/jars/*"));
    command.add("-Dlog4j2.configurationFile=conf/log4j2.properties");
    command.addAll(List.of("org.apache.spark.deploy.SparkSubmit", "--master", "local[2]"));
    command.addAll(List.of("--conf", "spark.ui.enabled=false"));
    if (ingotFirst) {
      command.addAll(List.of("--conf", "spark.driver.userClassPathFirst=true"));
      command.addAll(List.of("--conf", "spark.executor.userClassPathFirst=true"));
    }
    command.addAll(List.of("--jars", jars, "--class"));
    command.addAll(List.of(program));
    return run(command);
  }

  private static String run(List<String> command) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    Process process = builder.start();
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    return printed;
  }
}
