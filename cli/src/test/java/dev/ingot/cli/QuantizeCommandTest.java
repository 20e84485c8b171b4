package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantizeCommandTest extends CommandLines {

  @BeforeEach
  void writeFiles() throws IOException {
    Files.writeString(
        folder.resolve("net.ir"),
        """
        graph net(x: f32[n, 16]) -> (y) {
          param w: f32[16, 16] = glorot(seed=1)
          y = linear(relu(linear(x, w)), w)
        }""");
    RandomTensors random = new RandomTensors(1);
    for (int i = 0; i < 3; i++) {
      Npy.write(folder.resolve("samples/" + i + ".npy"), random.uniform(-1, 1, 4, 16));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"q.onnx", "q.ir", "q.jar", "q"})
  void writesWhatTheOtherCommandsRead(String name) {
    assertThat(ingot("quantize @/net.ir --dim n=4 --calibration @/samples -o @/" + name).out())
        .contains("layers in int8: 2", "calibration samples: 3", "y: cosine 0.99");
    assertThat(ingot("inspect @/" + name).out()).contains("matmul_integer", "x: f32[4, 16]");
    ingot("run @/net.ir --input x=@/samples/0.npy --output-dir @/exact");
    ingot("run @/" + name + " --input x=@/samples/0.npy --output-dir @/rounded");
    assertThat(
            new Tolerance.Cosine(0.999)
                .mismatch(
                    Npy.read(folder.resolve("exact/y.npy")),
                    Npy.read(folder.resolve("rounded/y.npy"))))
        .isEmpty();
  }

  @Test
  void roundsOnlyTheWeightsWithoutSamples() {
    assertThat(
            ingot(
                    "quantize @/net.ir --weights-only --weight-bits 4 --block-size 16 --round-activations -o @/q.ir")
                .out())
        .contains("layers with quantised weights: 2");
    assertThat(ingot("inspect @/q.ir").out()).contains("levels=\"u4\"", "block=16", "round=true");
  }

  @Test
  void takesStringsAndSizesThatDependOnData() throws IOException {
    Files.writeString(
        folder.resolve("detector.ir"),
        """
        graph g(x: f32[n, 16], tag: string[1]) -> (y, label) {
          param w: f32[512, 16] = glorot(seed=1)
          h = reshape(linear(x, w), shape=[n * 512])
          mask = greater(h, 0)
          found = define_size(count_nonzero(mask), size=k)
          y = gather(h, reshape(nonzero(mask, size=k), shape=[k]), axis=0)
          label = concat(tag, tag, axis=0)
        }""");
    for (int i = 0; i < 3; i++) {
      Npy.write(
          folder.resolve("named/" + i + "/x.npy"),
          Npy.read(folder.resolve("samples/" + i + ".npy")));
      Npy.write(folder.resolve("named/" + i + "/tag.npy"), Tensor.of(new String[] {"a"}, 1));
    }
    Result result = ingot("quantize @/detector.ir --calibration @/named -o @/q.ir");
    assertThat(result.err()).isEmpty();
    assertThat(result.out()).contains("y: cannot be measured", "label: cosine 1.00000");
  }

  @Test
  void notesThatWeightsAloneNeedNoThreads() {
    assertThat(ingot("quantize @/net.ir --weights-only --threads 1 -o @/q.ir").err())
        .contains("note: --weights-only runs no model");
  }

  @Test
  void passesOnTheNoticesAboutTheOriginal() throws IOException {
    Files.writeString(folder.resolve("idle.pat"), "rule idle: relu(x) if scalar(x) => x");
    Result result =
        ingot("quantize @/net.ir --calibration @/samples -o @/q.onnx --patterns @/idle.pat");
    assertThat(result.status()).isZero();
    assertThat(result.err()).contains("note: ", "rule idle matches, but is never applied");
  }

  @Test
  void givesANewFolderTheOriginalsResultsToCheckAgainst() {
    ingot("quantize @/net.ir --calibration @/samples -o @/q");
    assertThat(ingot("check @/q --min-cosine 0.999").status()).isZero();
    assertThat(ingot("check @/q").status()).isEqualTo(ExitStatus.MISMATCH);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "-o @/q.onnx | needs --calibration DIR, or else --weights-only",
        "--weights-only --calibration @/samples -o @/q.onnx | --calibration would have no effect",
        "--weights-only -o @/q.onnx --weight-bits 7 | 4 or 8 bits",
        "--weights-only -o @/q.onnx --block-size 48 | but 48 was given",
        "--weights-only -o @/q.onnx --block-size 64 | nothing to quantise",
        "--calibration @/samples -o @/q.onnx --round-activations | need --weights-only",
        "--calibration @/none -o @/q.onnx | none: no such folder",
        "--calibration @/net.ir -o @/q.onnx | net.ir: calibration data is a folder",
        "--calibration @/samples -o @/net.ir | is the model itself",
        "--calibration @/samples -o @/samples/0.npy | 0.npy: is a file",
        "--calibration @/samples -o @/q.onnx --dim n=2 | 0.npy: input x: expected f32[2, 16]",
        "--calibration @/samples -o @/q.onnx --weight-bits 4 | 7 or 8 bits",
        "--calibration @/samples -o @/q.onnx --class a.B | --class would have no effect",
        "--calibration @/samples -o @/q.onnx --precision bf16 | cannot state the precision bf16"
      })
  void refusesBadInputAndKeepsAnEarlierResult(String flags, String message) throws IOException {
    Files.writeString(folder.resolve("q.onnx"), "earlier");
    Result result = ingot("quantize @/net.ir " + flags);
    assertThat(result.status()).isEqualTo(ExitStatus.BAD_INPUT);
    assertThat(result.err()).contains(message);
    assertThat(folder.resolve("q.onnx")).hasContent("earlier");
  }
}
