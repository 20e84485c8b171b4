package dev.ingot.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.UnknownFieldSet.Field;
import dev.ingot.benchmarks.trial.Engine;
import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  @TempDir Path folder;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @BeforeEach
  void writeModel() {
    AtomicFile.write(
        folder.resolve("model.onnx"),
        OnnxWriter.model(GraphParser.parse("graph g(x: f32[n, k]) -> (y) { y = tanh(x) }")));
  }

  private int compare(String line, String... more) {
    List<String> args = new ArrayList<>(List.of(line.split(" ")));
    args.add(1, folder.toString());
    args.addAll(List.of(more));
    return Main.run(new PrintWriter(out), new PrintWriter(err), args.toArray(String[]::new));
  }

  @Test
  void aJobGivesTheResultsOfDirectCalls() {
    String[] line = "jobs results parsing --lines 3000 --rounds 1".split(" ");
    assertThat(Main.run(new PrintWriter(out), new PrintWriter(err), line)).as("%s", err).isZero();
    assertThat(out.toString()).contains("0 of 3000 lines differ", "parsing, lines/s: String.split");
  }

  @Test
  void timesAStreamOnBothEngines() {
    assertThat(compare("stream --vary k=4..12:4 --calls 20 --rounds 1 --again"))
        .as("%s", err)
        .isZero();
    assertThat(out.toString())
        .contains(
            "sizes:     {n=1}, fixed",
            "calls:     20, of 3 shapes",
            "the same calls again",
            "The outputs agree.")
        .containsPattern("all calls +[\\d.]+ ms +[\\d.]+ ms +[\\d.]+ \\(");
  }

  @Test
  void timesSeveralCallersOnBothEngines() {
    assertThat(compare("throughput --dim k=8 --callers 3 --threads 1 --seconds 0.01 --rounds 1"))
        .as("%s", err)
        .isZero();
    assertThat(out.toString()).contains("time for each call", "The outputs agree.");
  }

  @Test
  void reportsAColdStartAsJson() {
    assertThat(compare("cold-start --shape x=2,3 --rounds 1 --json")).as("%s", err).isZero();
    JsonObject report = JsonParser.parseString(out.toString()).getAsJsonObject();
    assertThat(report.get("sizes")).hasToString("{\"k\":3,\"n\":2}");
    assertThat(report.get("mismatch").isJsonNull()).isTrue();
    JsonObject ingot = report.getAsJsonObject("firstResultMs").getAsJsonObject("ingot");
    assertThat(ingot.get("median").getAsDouble()).isPositive();
  }

  @Test
  void comparesAClassifiersLabelsAndZipMap() throws IOException {
    Path model = folder.resolve("model.onnx");
    String graph =
        """
        graph g(x: f32[n, 2]) -> (label, p) {
          param classes: string[2] = ["no", "yes"]
          label = gather(classes, arg_sort(x, axis=1, size=1), axis=0)
          p = softmax(x, axis=1)
        }
        """;
    AtomicFile.write(model, OnnxWriter.model(GraphParser.parse(graph)));
    // Ingot exports no ZipMap, so this appends one to the graph, by onnx.proto's field numbers.
    ByteString classes = message(1, "classlabels_strings", 9, "no", 9, "yes", 20, 8);
    ByteString node = message(1, "p", 2, "maps", 4, "ZipMap", 5, classes, 7, "ai.onnx.ml");
    UnknownFieldSet exported = UnknownFieldSet.parseFrom(Files.readAllBytes(model));
    ByteString body = exported.getField(7).getLengthDelimitedList().get(0);
    ByteString rest = exported.toBuilder().clearField(7).build().toByteString();
    ByteString zipMap = message(1, node, 12, message(1, "maps"));
    ByteString added = message(7, body.concat(zipMap), 8, message(1, "ai.onnx.ml", 2, 1));
    Files.write(model, rest.concat(added).toByteArray());

    assertThat(compare("latency --dim n=3 --seconds 0.01 --rounds 1")).as("%s", err).isZero();
    assertThat(out.toString()).contains("The outputs agree.");
  }

  /** Encodes a protobuf message from pairs of a field's number and its value. */
  private static ByteString message(Object... fields) {
    UnknownFieldSet.Builder message = UnknownFieldSet.newBuilder();
    for (int i = 0; i < fields.length; i += 2) {
      Field.Builder field = Field.newBuilder();
      if (fields[i + 1] instanceof Integer number) {
        field.addVarint(number);
      } else if (fields[i + 1] instanceof String text) {
        field.addLengthDelimited(ByteString.copyFromUtf8(text));
      } else {
        field.addLengthDelimited((ByteString) fields[i + 1]);
      }
      message.mergeField((Integer) fields[i], field.build());
    }
    return message.build().toByteString();
  }

  @Test
  void failsWhenACompileFlagChangesTheOutputs() throws IOException {
    Path wrong = Files.writeString(folder.resolve("wrong.pat"), "rule wrong: tanh(x) => abs(x)");
    assertThat(compare("latency --dim k=8 --seconds 0.01 --rounds 1 -- --patterns", "" + wrong))
        .as("%s", err)
        .isEqualTo(Main.MISMATCH);
    assertThat(out.toString()).contains("median call", "THE OUTPUTS DIFFER: y: ");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          latency | input x: is f32[1, k], so it needs --dim k=SIZE or --shape
          latency --dim k=1 --seconds 0 | --seconds must be above zero
          latency --dim k=1 --rounds 0 | --rounds must be at least 1
          latency --dim k=1 -- --fast | Unknown option: '--fast'
          stream --vary k=9..4 | --vary k=9..4: expected a rising range
          stream --vary m=1..4 | no input has a size named m; there are: k, n
          stream --vary k=1..4 --dim k=2 | the size k is both set and varied
          """)
  void refusesBadArguments(String line, String message) {
    assertThat(compare(line)).isEqualTo(Main.BAD_INPUT);
    assertThat(err.toString()).contains(message);
  }

  @Test
  void cutsAndRepeatsASampleToSize() {
    TensorType type = new TensorType(ElementType.I64, List.of(Dim.symbol("n"), Dim.symbol("k")));
    Map<String, Tensor> sample = Map.of("x", Tensor.of(new long[] {1, 2, 3, 4, 5, 6}, 2, 3));
    Workload workload = new Workload(folder, Map.of("x", type), sample, Map.of(), Map.of("n", 3L));
    assertThat(workload.inputs(Map.of("k", 2L)))
        .containsEntry("x", Tensor.of(new long[] {1, 2, 4, 5, 1, 2}, 3, 2));
  }

  @Test
  void takesTheRatioWithinEachRound() {
    Series series = new Series();
    List.of(1.0, 10.0, 4.0, 2.0).forEach(time -> series.add(Engine.INGOT, time));
    List.of(3.0, 5.0, 8.0, 2.0).forEach(time -> series.add(Engine.ONNX_RUNTIME, time));
    assertThat(series.ratio()).isEqualTo(new Series.Spread(1.5, 0.5, 3));
  }
}
