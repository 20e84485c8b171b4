package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command's contract: what it prints where, and its exit status. */
class MainTest extends CommandLines {

  @BeforeEach
  void writeFiles() throws IOException {
    write(
        "net.ir",
        """
        graph net(x: f32[n, 2]) -> (h, `../y:0`) {
          param w: f32[2, 2] = [[1, -2], [3, 4]]
          h = linear(x, w)
          `../y:0` = abs(h)
        }""");
    write("bad.ir", "graph g(x: f32[2]) -> (y) {\n  y = linear(x, x)\n}");
    write("two.ir", "graph g(a: f32[], b: f32[]) -> (y) { y = add(a, b) }");
    write("empty.pat", "");
    write("wrong.pat", "rule drop-abs: abs(x) => x");
    Npy.write(folder.resolve("x.npy"), Tensor.of(new float[] {1, 2}, 1, 2));
    Npy.write(folder.resolve("wide.npy"), Tensor.of(new float[3], 1, 3));
    Npy.write(folder.resolve("ints.npy"), Tensor.of(new long[2], 1, 2));
    Onnx.folder(
        folder.resolve("cases/good"),
        "Neg",
        new float[] {1},
        new float[] {-1},
        new float[] {1, 2},
        new float[] {-1, -2});
    Onnx.folder(
        folder.resolve("cases/off"),
        "Neg",
        new float[] {1},
        new float[] {-1},
        new float[] {1, 2},
        new float[] {-1, -2.1f});
    Onnx.folder(folder.resolve("cases/odd"), "Bernoulli", new float[] {1}, new float[] {0});
    byte[] whole = Files.readAllBytes(folder.resolve("cases/good/model.onnx"));
    Files.write(folder.resolve("cut.onnx"), Arrays.copyOf(whole, whole.length / 2));
  }

  @Test
  void cutsAModelAtNamedValues() throws IOException {
    write(
        "both.ir",
        """
        graph g(x: f32[n, 2], rows: f32[m], other: f32[]) -> (y) {
          h = neg(x)
          positions = iota(size=m)
          y = add(h, other)
        }""");

    assertThat(ingot("run @/both.ir --outputs h --input @/x.npy").out().lines())
        .containsExactly("h: f32[1, 2]  [-1, -2]");
    assertThat(ingot("inspect @/both.ir --outputs positions,h").out())
        .contains("graph g(x: f32[n, 2], rows: f32[m]) -> (positions, h)");
    assertThat(ingot("inspect @/both.ir --outputs z").err()).contains("there is no value \"z\"");
    assertThat(ingot("inspect @/both.ir --outputs h,").err()).contains("expected names of values");
  }

  @Test
  void runsASourceAndItsJarAlike() {
    assertThat(ingot("compile @/net.ir -o @/net.jar --class a.b.Net").out())
        .contains("a.b.Net", "2 before, 2 after", "is also a graph output");
    for (String model : new String[] {"net.ir", "net.jar"}) {
      Result result = ingot("run @/" + model + " --input @/x.npy --output-dir @/out-" + model);
      assertThat(result.out()).startsWith("h: f32[1, 2]  [-3, 11]");
      assertThat(Npy.read(folder.resolve("out-" + model + "/.._y:0.npy")).toFloatArray())
          .containsExactly(3, 11);
    }
    assertThat(ingot("inspect @/net.jar").out()).isEqualTo(ingot("inspect @/net.ir").out());
    assertThat(ingot("run @/net.jar --dim n=7").out()).startsWith("h: f32[7, 2]");
  }

  @ParameterizedTest
  @CsvSource({"UTF-8, true", "UTF-16LE, true", "UTF-16BE, true", "UTF-8, false"})
  void readsFilesAsPeopleSaveThem(String encoding, boolean marked) throws IOException {
    Path mine = Files.createDirectory(folder.resolve("my files"));
    Map.of(
            "a net.ir",
                "graph g(größe: f32[2, 2]) -> (y) {\n  param w: f32[2, 2] = file(\"an array.npy\")\n  y = abs(add(größe, w))\n}",
            "a rule.pat", "# Ändert alles.\nrule négatif:  abs(x) => neg(x)",
            "a test.golden",
                "--- graph\ngraph g(größe: f32[]) -> (y) {\n  y = abs(größe)\n}\n--- expect fused\ngraph g(`größe`: f32[]) -> (y) {\n  y = abs(`größe`)\n}")
        .forEach(
            (name, text) -> {
              String saved =
                  (marked ? "\uFEFF" : "") + text.replace("\n", "\r\n").replace("  ", "\t");
              AtomicFile.write(mine.resolve(name), out -> out.write(saved.getBytes(encoding)));
            });
    byte[] header =
        "\u0093NUMPY\1\0\70\0{'descr': '>f8', 'fortran_order': True, 'shape': (2, 2)}"
            .getBytes(StandardCharsets.ISO_8859_1);
    ByteBuffer array = ByteBuffer.allocate(header.length + 4 * Double.BYTES).put(header);
    array.asDoubleBuffer().put(new double[] {1, 3, 2, 4});
    Files.write(mine.resolve("an array.npy"), array.array());

    StringWriter out = new StringWriter();
    PrintWriter both = new PrintWriter(out);
    Main.run(
        both,
        both,
        "run",
        mine + "/a net.ir",
        "--patterns",
        mine + "/a rule.pat",
        "--input",
        "größe=" + mine + "/an array.npy");
    assertThat(out.toString()).startsWith("y: f32[2, 2]  [-2, -4, -6, -8]");
    assertThat(Main.run(both, both, "golden", mine.toString())).as(out::toString).isZero();
  }

  @Test
  void warnsOfSlowFallbacksAndPlansAJarForGivenSizes() throws IOException {
    write("slow.ir", "graph g(x: f32[n, rows, 256]) -> (y) { y = cum_sum(x, axis=2) }");
    assertThat(ingot("compile @/slow.ir -o @/slow.jar").out())
        .contains("warning: 1 slow fallback on large tensors", "`y` (cum_sum, 448 KiB)");
    assertThat(ingot("inspect @/slow.jar --stage planned --cpu neon --dim rows=3").out())
        .startsWith("plan g(x: f32[1, 3, 256]) for neon with 1 thread {");
    assertThat(ingot("inspect @/slow.jar --why y").out()).contains("planned for", "fallback: ");
  }

  @Test
  void offloadsASourceAndAnyJar() throws IOException {
    write(
        "ds.json",
        "{'offload_param': {'device': 'nvme', 'nvme_path': 's', 'max_in_cpu': 0}}"
            .replace('\'', '"'));
    ingot("compile @/net.ir -o @/plain.jar");
    ingot("compile @/net.ir -o @/offloaded.jar --offload @/ds.json");
    String shown = ingot("inspect @/net.ir --offload @/ds.json --stage planned").out();

    assertThat(shown).contains("sync by disk", "offload: ");
    for (String model : new String[] {"plain.jar --offload @/ds.json", "offloaded.jar"}) {
      assertThat(ingot("inspect @/" + model + " --stage planned").out()).isEqualTo(shown);
      assertThat(ingot("run @/" + model + " --input x=@/x.npy --plan").out())
          .startsWith("h: f32[1, 2]  [-3, 11]")
          .containsPattern("sync +disk");
    }
    assertThat(folder.resolve("s")).isEmptyDirectory();
    for (String line : new String[] {"run @/offloaded.jar --plan", "check @/cases/good"}) {
      Result result = ingot(line + " --memory 512m");
      assertThat(result.status()).isZero();
      assertThat(result.out()).doesNotContain("sync");
      assertThat(result.err()).contains("\"buffer_size\":4194304", "no parameter is offloaded");
    }
  }

  @Test
  void anInputLeftOutIsSeededOrComesFromTheTestFolder() {
    assertThat(ingot("run @/net.ir --shape x=3,2").out())
        .startsWith("h: f32[3, 2]")
        .isEqualTo(ingot("run @/net.ir --dim n=3").out());
    assertThat(ingot("run @/cases/good").out()).isEqualTo("y: f32[1]  [-1]\n");
    assertThat(ingot("inspect @/net.ir --const x=@/x.npy").out())
        .contains("graph net()", "param h: f32[1, 2] = [[-3, 11]]");
    assertThat(ingot("run @/net.ir --plan").out()).contains("matmul");
  }

  @Test
  void aCompiledJarNeedsOnlyTheRuntime() throws IOException, InterruptedException {
    ingot("compile @/net.ir -o @/net.jar --class a.b.Net");
    write(
        "Use.java",
        """
        public class Use {
          public static void main(String[] args) {
            try (var net = a.b.Net.load()) {
              System.out.print(net.run(dev.ingot.tensor.Tensor.of(new float[] {1, 2}, 1, 2)).y0().toFloatArray()[0]);
            }
          }
        }""");
    String runtime =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> entry.matches(".*[/\\\\](runtime|ops|tensor|bytedeco|jna)[/\\\\].*"))
            .collect(Collectors.joining(File.pathSeparator));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process process =
        new ProcessBuilder(java, "-cp", "net.jar" + File.pathSeparator + runtime, "Use.java")
            .directory(folder.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
        .isEqualTo("3.0");
    assertThat(process.waitFor()).isZero();
  }

  @Test
  void checkGoesOnAfterAFailureAndRanksItAboveUnsupported() {
    Result all = ingot("check @/cases");
    assertThat(all.out().lines().toList())
        .satisfiesExactly(
            line -> assertThat(line).isEqualTo("PASS good"),
            line -> assertThat(line).startsWith("UNSUPPORTED odd: ").contains("Bernoulli", "/only"),
            line ->
                assertThat(line)
                    .startsWith("FAIL off: test_data_set_1: output y: 1 of 2 elements differ"));
    assertThat(all.status()).isEqualTo(1);
    assertThat(ingot("check @/cases/good @/cases/odd").status()).isEqualTo(2);
    for (String flags : new String[] {"--rtol 0.1", "--atol 0.2", "--min-cosine 0.99"}) {
      assertThat(ingot("check @/cases/off " + flags).status()).as(flags).isZero();
    }
  }

  @Test
  void inspectTakesItsFormatFromTheFileToWrite() {
    ingot("inspect @/net.ir -o @/net.dot");
    assertThat(folder.resolve("net.dot")).content().startsWith("digraph");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          net.ir ; offload_param     ; the 4 frozen elements fit in max_in_cpu, which is 1000000000
          two.ir ; offload_param     ; the model has no frozen one
          net.ir ; offload_optimizer ;
          """)
  void tellsWhyNoParameterIsOffloaded(String model, String section, String reason)
      throws IOException {
    write("ds.json", "{\"%s\": {\"device\": \"nvme\", \"nvme_path\": \"s\"}}".formatted(section));
    assertThat(ingot("inspect @/" + model + " --offload @/ds.json").err())
        .matches(reason == null ? "" : "note: no parameter is offloaded, as " + reason + ".*\\R");
  }

  @Test
  void benchPrintsOneJsonObject() {
    var json =
        JsonParser.parseString(ingot("bench @/cases/good --seconds 0.01 --threads 1 --json").out())
            .getAsJsonObject();
    assertThat(json.get("medianMs").getAsDouble()).isPositive();
    assertThat(json.get("threads").getAsInt()).isEqualTo(1);
  }

  @Test
  void benchProfilesEachStep() {
    var json =
        JsonParser.parseString(
                ingot("bench @/net.ir --seconds 0.01 --json --profile --html @/heat.html").out())
            .getAsJsonObject();
    assertThat(json.getAsJsonArray("steps").asList())
        .map(step -> step.getAsJsonObject().get("node").getAsString())
        .contains("h", "../y:0");
    assertThat(json.getAsJsonObject("limits").get("gflops").getAsDouble()).isPositive();
    assertThat(folder.resolve("heat.html"))
        .content()
        .contains("\"name\":\"planned\"", "\"time\":{\"millis\":");
  }

  @Test
  void anUnsoundRuleIsAFailedComparison() {
    assertThat(ingot("inspect @/net.ir --patterns @/wrong.pat").status()).isZero();
    Result result = ingot("inspect @/net.ir --patterns @/wrong.pat --verify-rewrites");
    assertThat(result.status()).isEqualTo(1);
    assertThat(result.err()).contains("wrong.pat:1: rule drop-abs changes the result");
    assertThat(
            ingot("inspect @/net.ir --patterns @/wrong.pat --verify-rewrites --stop-after 0")
                .status())
        .isZero();
  }

  @Test
  void tellsOfARuleThatIsAlwaysRefused() throws IOException {
    write("cast.pat", "rule to-ints: abs(x) => cast(x, type=\"i64\")");
    assertThat(ingot("inspect @/net.ir --patterns @/cast.pat").err())
        .contains(
            "cast.pat:1: rule to-ints matches, but is never applied", "would become i64[n, 2]");
    write("neg.pat", "rule to-ints: neg(x) => cast(x, type=\"i64\")");
    assertThat(ingot("check @/cases/good --patterns @/neg.pat").err()).contains("is never applied");
  }

  @Test
  void goldenFailsWithADiffUntilUpdated() throws IOException {
    write("net.golden", "--- model\nnet.ir\n");
    Result before = ingot("golden @");
    assertThat(before.status()).isEqualTo(1);
    assertThat(before.out()).contains("FAIL ", "+  h = linear(x, w)");
    assertThat(ingot("golden @ --update").out()).startsWith("UPDATED ");
    assertThat(ingot("golden @/net.golden"))
        .matches(after -> after.status() == 0 && after.out().startsWith("PASS "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          compile @/bad.ir -o @/kept.jar         ; @/bad.ir:2:7: linear expects rank 2, but x is f32[2]
          compile @/cut.onnx -o @/kept.jar       ; @/cut.onnx:
          compile @/cases/odd -o @/kept.jar      ; Bernoulli (node "/only")
          compile @/net.ir -o @/kept.jar --class 1x ; cannot name a class
          compile @/net.ir -o @/net.ir           ; must end in .jar
          compile @/net.ir -o @/net.ir/x.jar     ; cannot be written
          compile @/net.ir                       ; Missing required option
          run @/none.ir                          ; @/none.ir: cannot be read: no such file
          run @/x.npy                            ; is an .onnx or an .ir file
          run @/cases                            ; must hold a model.onnx
          run @/kept.jar                         ; @/kept.jar: cannot be read
          run @/kept.jar -O0                     ; is compiled already
          run @/net.ir --input x=@/wide.npy      ; input x: expected f32[n, 2], but got
          run @/net.ir --input x=@/ints.npy      ; input x: expected f32[n, 2], but got i64[1, 2]
          run @/net.ir --input z=@/x.npy         ; there is no input named z
          run @/net.ir --input x=@/net.ir        ; this is no .npy file
          run @/net.ir --input @/x.npy --input x=@/x.npy ; --input gives x twice
          run @/two.ir --input @/x.npy           ; expected INPUT=F.npy, as the model has the inputs [a, b]
          run @/net.ir --dim m=1                 ; no input has a size named m
          run @/net.ir --dim n=-1                ; expected NAME=SIZE
          run @/net.ir --patterns @/empty.pat    ; @/empty.pat: is empty
          run @/net.ir --threads 0               ; threads
          run @/net.ir --target tpu              ; expected cpu, cuda or cuda:N
          run @/net.ir --offload @/net.ir        ; @/net.ir:1: this is no valid JSON
          run @/net.ir --memory lots             ; expected a size, such as 512m
          run @/net.ir --memory 512              ; give a unit
          inspect @/net.ir --why q               ; no node or value is named q
          inspect @/net.ir --cpu avx2            ; need --stage planned
          inspect @/net.ir --stage planned --cpu z80 ; AVX512
          inspect @/net.ir --stage planned --threads 0 ; number of threads
          inspect @/net.ir --stage planned -o @/p.ir ; the planned stage is no graph
          inspect @/net.ir --stage last          ; --stage
          inspect @/net.ir -o @                  ; is the model itself
          check @/none                           ; no such folder
          bench @/net.ir --seconds 0             ; --seconds must be above zero
          """)
  void badInputGetsAMessageAndLosesNothing(String line, String message) throws IOException {
    write("kept.jar", "earlier");
    Result result = ingot(line);
    assertThat(result.status()).isEqualTo(2);
    assertThat(result.out()).isEmpty();
    assertThat(result.err())
        .contains(message.replace("@", folder.toString()))
        .doesNotContain("Exception", "\tat ");
    assertThat(folder.resolve("kept.jar")).hasContent("earlier");
  }

  private void write(String name, String text) throws IOException {
    Files.writeString(folder.resolve(name), text);
  }
}
