package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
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
    OnnxBuilder relu =
        new OnnxBuilder(17).input("a", ElementType.F32).node("Relu", "a", "b").output("b");
    OnnxBuilder branch = new OnnxBuilder(17).node("Neg", "f", "r").output("r");
    return Files.readAllBytes(
        new OnnxBuilder(17)
            .input("x", ElementType.F32, "n", 1, 4, 4)
            .initializer("w", Tensor.zeros(ElementType.F32, 1, 1, 2, 2))
            .initializer("yes", Tensor.of(new boolean[] {true}))
            .function("F", relu)
            .node("Conv", "x w", "c", "pads", List.of(1, 0, 1, 0))
            .node("local.F", "c", "f")
            .node("If", "yes", "i", "then_branch", branch, "else_branch", branch)
            .node("Shape", "i", "s")
            .node("Reshape", "c s", "y")
            .output("y")
            .save(folder.resolve("small.onnx")));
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
  void importsOrRefusesEveryMutation() throws IOException {
    List<byte[]> models = new ArrayList<>(Collections.nCopies(100, smallModel()));
    for (OperatorCase use : OperatorCases.all().toList()) {
      models.add(Files.readAllBytes(use.save(folder.resolve("case.onnx"), models.size() % 2 == 0)));
    }
    Random random = new Random(1);
    int imported = 0;
    int refused = 0;
    for (int round = 0; round < 4 * models.size(); round++) {
      byte[] bytes = models.get(round % models.size()).clone();
      for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
        bytes[random.nextInt(bytes.length)] = (byte) random.nextInt(random.nextBoolean() ? 8 : 256);
      }
      try {
        load(bytes);
        imported++;
      } catch (IngotException e) {
        assertThat(e).hasMessageContaining(".onnx: ");
        refused++;
      }
    }
    assertThat(List.of(imported, refused)).allMatch(count -> count > 100);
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

    assertThatThrownBy(() -> OnnxModel.read(file)).hasMessageContaining("more than");
  }

  @Test
  void refusesAShapeThatIsTooCostlyToCompute() {
    Path file =
        new OnnxBuilder(17)
            .integers("huge", 40_000, 50_000)
            .node("ConstantOfShape", "huge", "zeros")
            .node("ArgMax", "zeros", "rows")
            .node("ReduceMax", "rows", "size")
            .node("ConstantOfShape", "size", "y")
            .output("y")
            .save(folder.resolve("m.onnx"));

    assertThatThrownBy(() -> Agreement.load(file))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContaining("too costly");
  }
}
