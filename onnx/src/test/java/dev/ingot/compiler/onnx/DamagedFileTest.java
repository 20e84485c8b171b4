package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.text.Printer;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DamagedFileTest {
  @TempDir Path folder;

  private int written;

  /** Imports from a new file each time, since an earlier one may still be mapped. */
  private void load(byte[] bytes) throws IOException {
    Path file = Files.write(folder.resolve(written++ + ".onnx"), bytes);
    Verifier.verify(OnnxModel.read(file).toGraph(Bindings.NONE).graph());
  }

  private byte[] smallModel() throws IOException {
    return Files.readAllBytes(SampleModels.branching().save(folder.resolve("small.onnx")));
  }

  @Test
  void refusesEveryTruncation() throws IOException {
    byte[] whole = smallModel();
    load(whole);
    for (int length = 0; length < whole.length; length++) {
      byte[] cut = Arrays.copyOf(whole, length);
      assertThatThrownBy(() -> load(cut))
          .isExactlyInstanceOf(IngotException.class)
          .hasMessageContaining(".onnx: truncated");
    }
  }

  @Test
  void namesAFileThatCannotBeRead() {
    assertThatThrownBy(() -> OnnxModel.read(folder.resolve("gone.onnx")))
        .hasMessageContaining("gone.onnx: cannot be read");
    assertThatThrownBy(() -> OnnxModel.read(folder)).hasMessageContaining("not a plain file");
    assertThatThrownBy(() -> load("version https://git-lfs".getBytes(StandardCharsets.UTF_8)))
        .hasMessageContaining("not ONNX: at byte 0");
  }

  @Test
  void refusesGraphsNestedTooDeeply() {
    OnnxBuilder nest = new OnnxBuilder(17);
    for (int depth = 0; depth < 2000; depth++) {
      nest = new OnnxBuilder(17).node("If", "c", "y", "then_branch", nest);
    }
    Path file = nest.save(folder.resolve("deep.onnx"));

    assertThatThrownBy(() -> OnnxModel.read(file)).hasMessageContaining("nest more than");
  }

  private static OnnxBuilder calling(String op) {
    return new OnnxBuilder(17)
        .input("x", ElementType.F32)
        .node(op, "x", "t")
        .node(op, "t", "y")
        .output("y");
  }

  @Test
  void refusesAFunctionThatCallsItself() {
    Path file = calling("local.F").function("F", calling("local.F")).save(folder.resolve("m.onnx"));

    assertThatThrownBy(() -> OnnxModel.read(file)).hasMessageContaining("calls itself");
  }

  @Test
  void refusesFunctionsThatStandForBillionsOfNodes() {
    OnnxBuilder model = calling("local.F30").function("F0", calling("Relu"));
    for (int level = 1; level <= 30; level++) {
      model.function("F" + level, calling("local.F" + (level - 1)));
    }
    Path file = model.save(folder.resolve("m.onnx"));

    assertThatThrownBy(() -> OnnxModel.read(file)).hasMessageContaining("more than 200000 nodes");
  }

  @Test
  void refusesFunctionsThatRepeatALongList() {
    OnnxBuilder leaf =
        new OnnxBuilder(17)
            .input("x", ElementType.F32)
            .node("Constant", "", "y", "value_ints", Collections.nCopies(10_000, 1))
            .output("y");
    OnnxBuilder model = calling("local.F14").function("F0", leaf);
    for (int level = 1; level <= 14; level++) {
      model.function("F" + level, calling("local.F" + (level - 1)));
    }
    Path file = model.save(folder.resolve("m.onnx"));
    assertThatThrownBy(() -> OnnxModel.read(file))
        .hasMessageContaining("names and lists take more");
  }

  @Test
  void leavesAShapeThatIsTooCostlyToFoldToTheCall() {
    Path file =
        new OnnxBuilder(17)
            .integers("huge", 40_000, 50_000)
            .node("ConstantOfShape", "huge", "zeros")
            .node("ArgMax", "zeros", "rows")
            .node("ReduceMax", "rows", "size")
            .node("ConstantOfShape", "size", "y")
            .output("y")
            .save(folder.resolve("m.onnx"));

    assertThat(Printer.print(Agreement.load(file))).contains("arg_sort(", "define_size(");
  }
}
