package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.cli.terminal.TaskMeter;
import dev.ingot.runtime.dnnl.HostMachine;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code --tune}, in all that does not depend on a time. */
class TuneTest extends CommandLines {
  private static final String RESOURCE = "a/Net.tuning";

  @BeforeEach
  void writeModel() throws IOException {
    Files.writeString(
        folder.resolve("net.ir"),
        """
        graph net(x: f32[n, 2]) -> (y) {
          param w: f32[2, 2] = [[1, -2], [3, 4]]
          y = linear(x, w)
        }""");
  }

  @Test
  void storedChoicesHoldForTheirThreadsAndSignature() throws IOException {
    assumeTrue(HostMachine.current().jit().isPresent(), "only JIT kernels give a choice");
    Result compiled = ingot("compile @/net.ir -o @/net.jar --class a.Net --tune --threads 1");
    assertThat(compiled.out()).contains("tuned for ", ", 1 thread\n", "assuming n=1;");
    assertThat(compiled.err())
        .startsWith("tuning: 0%")
        .contains("tuning: 100%")
        .doesNotContain("\r");

    editChoices(text -> header(text) + "onednn linear [1, 2] [2, 2]\n");
    assertThat(plan("net.jar --threads 1")).isNotEqualTo(plan("net.ir --threads 1"));
    assertThat(plan("net.jar --threads 2")).isEqualTo(plan("net.ir --threads 2"));
    assertThat(plan("net.jar --threads 1 --dim n=3"))
        .isEqualTo(plan("net.ir --threads 1 --dim n=3"));

    editChoices(text -> text.replace("ingot-tuning 1", "ingot-tuning 2"));
    assertThat(plan("net.jar --threads 1")).isEqualTo(plan("net.ir --threads 1"));
  }

  @Test
  void anUntunedJarHasNoChoices() throws IOException {
    assertThat(ingot("compile @/net.ir -o @/net.jar --class a.Net").status()).isZero();
    try (FileSystem jar = FileSystems.newFileSystem(folder.resolve("net.jar"))) {
      assertThat(jar.getPath(RESOURCE)).doesNotExist();
    }
  }

  @Test
  void assumesNoSizeThatIsGiven() throws IOException {
    Onnx.folder(folder.resolve("case"), "Neg", new float[] {1, 2}, new float[] {-1, -2});
    assertThat(ingot("compile @/case -o @/case.jar --tune --threads 1").out())
        .contains("nothing clearly beats")
        .doesNotContain("assuming");
    assertThat(ingot("run @/net.ir --tune --threads 1 --dim n=2").err())
        .contains("tuned for")
        .doesNotContain("assuming");
  }

  @Test
  void benchKeepsItsJsonAloneOnStandardOutput() {
    Result result = ingot("bench @/net.ir --tune --threads 1 --seconds 0.01 --json");
    assertThat(result.out().lines()).singleElement().asString().startsWith("{\"medianMs\"");
    assertThat(result.err()).contains("tuned for");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          run @/net.jar --tune                               | is compiled already; --tune needs its source
          run @/net.ir --tune --target cuda                  | times kernels on a CPU
          compile @/net.ir -o @/net.jar --threads 2          | only for --tune
          compile @/net.ir -o @/net.jar --tune --threads 0   | the number of threads must be from 1
          """)
  void refusesWhatCouldHaveNoEffect(String line, String message) {
    Result result = ingot(line);
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).contains(message);
  }

  @Test
  void progressIsABarOnATerminalAndElseLines() {
    assertThat(progress(true)).startsWith("\rwork").contains("100% [====").endsWith("\n");
    assertThat(progress(false).lines()).containsExactly("work: 0%", "work: 60%", "work: 100%");
  }

  private static String progress(boolean terminal) {
    StringWriter err = new StringWriter();
    try (TaskMeter progress = new TaskMeter("work", new PrintWriter(err, true), terminal)) {
      DoubleStream.of(0, 0.1, 0.6, 0.7, 1).forEach(progress);
    }
    return err.toString();
  }

  private static String header(String choices) {
    return choices.lines().limit(4).collect(Collectors.joining("\n", "", "\n"));
  }

  private void editChoices(UnaryOperator<String> edit) throws IOException {
    try (FileSystem jar = FileSystems.newFileSystem(folder.resolve("net.jar"))) {
      Path choices = jar.getPath(RESOURCE);
      Files.writeString(choices, edit.apply(Files.readString(choices)));
    }
  }

  private String plan(String arguments) {
    Result result = ingot("run --plan @/" + arguments);
    assertThat(result.status()).as(result.err()).isZero();
    return result.out().lines().skip(1).collect(Collectors.joining("\n"));
  }
}
