package dev.ingot.compiler.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.onnx.OnnxBuilder;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckerTest {
  private static final Tensor X = Tensor.of(new float[] {3, 4}, 2);

  @TempDir Path folder;

  @Test
  void saysThatItBoundAnInputWhichCompileWouldRefuse() {
    Tensor axes = Tensor.of(new long[] {1}, 1);
    new OnnxBuilder(17)
        .input("x", X)
        .input("axes", axes)
        .node("Unsqueeze", "x axes", "y")
        .output("y")
        .save(folder.resolve("model.onnx"));
    save("input_0", X);
    save("input_1", axes);
    save("output_0", X.reshape(2, 1));

    assertThat(check(CompileOptions.defaults()))
        .startsWith("PASS ")
        .endsWith(
            ": only with axes bound as a constant;"
                + " compile refuses the model without --const axes=F.npy");
    assertThat(check(CompileOptions.defaults().withConstant("axes", axes)))
        .isEqualTo("PASS " + folder.getFileName());
  }

  @Test
  void tellsRoundingInOneOutputFromAFaultInTheNext() {
    new OnnxBuilder(17)
        .input("x", X)
        .node("Abs", "x", "near")
        .node("Neg", "x", "far")
        .output("near", "far")
        .save(folder.resolve("model.onnx"));
    save("input_0", X);
    save("output_0", Tensor.of(new float[] {3.006f, 4.008f}, 2));
    save("output_1", X);

    assertThat(check(CompileOptions.defaults()))
        .startsWith("FAIL ")
        .containsSubsequence(
            "output near",
            "the largest error is 0.00800, at [1]; the cosine similarity is 1.000000",
            "output far",
            "the largest error is 8.00, at [1]; the cosine similarity is -1.000000");
  }

  @Test
  void turnsAnErrorIntoAVerdict() {
    new OnnxBuilder(17)
        .input("x", X)
        .node("Abs", "x", "y")
        .output("y")
        .save(folder.resolve("model.onnx"));
    save("input_0", X);
    Verdict verdict =
        new Checker(CompileOptions.defaults(), LoadOptions.defaults(), Tolerance.standard())
            .check(
                new TestFolder(folder),
                compiled -> {
                  throw new StackOverflowError();
                });
    assertThat(verdict.toString())
        .startsWith("FAIL ")
        .endsWith("a fault in Ingot itself: java.lang.StackOverflowError");
  }

  private void save(String name, Tensor value) {
    OnnxBuilder.saveTensor(folder.resolve("test_data_set_0/" + name + ".pb"), "", value);
  }

  private String check(CompileOptions options) {
    return new Checker(options, LoadOptions.defaults(), Tolerance.standard())
        .check(new TestFolder(folder))
        .toString();
  }
}
