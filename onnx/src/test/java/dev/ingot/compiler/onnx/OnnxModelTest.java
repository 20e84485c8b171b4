package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.onnx.importer.Imported;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Source;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class OnnxModelTest {
  private static final Map<String, Tensor> FEED = Map.of("x", Tensor.of(new float[] {1, -2, 3}, 3));

  @TempDir Path folder;

  private static OnnxBuilder model() {
    return new OnnxBuilder(17).input("x", ElementType.F32, "n");
  }

  private Path save(OnnxBuilder model) {
    return model.save(folder.resolve("net.onnx"));
  }

  private Imported load(OnnxBuilder model) {
    return OnnxModel.read(save(model)).toGraph(Bindings.NONE);
  }

  @Test
  void keepsNamesOrderAndOrigins() {
    Imported imported =
        load(
            model()
                .initializer("w", Tensor.of(new float[] {2}, 1))
                .node("Constant", "", "half", "value_float", 0.5)
                .node("Shape", "x", "shape")
                .node("Mul", "x w", "a/b:0")
                .node("Reshape", "a/b:0 shape", "same")
                .node("Add", "same half", "z")
                .node("Exp", "x", "unused")
                .output("z", "a/b:0", "x"));
    Graph graph = imported.graph();

    assertThat(graph.name()).isEqualTo("net");
    assertThat(graph.outputs()).extracting(Node::name).containsExactly("z", "a/b:0", "x");
    assertThat(graph.node("w").orElseThrow().isConstant()).isTrue();
    Node z = graph.node("z").orElseThrow();
    assertThat(z.label()).isEqualTo("/z");
    assertThat(z.operand(1).isLiteral()).isTrue();
    assertThat(z.place()).isEqualTo(folder.resolve("net.onnx") + ": node \"/z\"");
    assertThat(imported.folded())
        .extracting(Source::value)
        .containsExactly("half", "shape", "same", "unused");
    assertThat(imported.sourceNodes()).isEqualTo(5);
  }

  @Test
  void namesATestFoldersGraphAfterTheFolder() {
    Path file = model().output("x").save(folder.resolve("resnet/model.onnx"));

    assertThat(Agreement.load(file).name()).isEqualTo("resnet");
  }

  @Test
  void givesUnknownSizesSymbolsOfTheirOwn() {
    OnnxBuilder model =
        new OnnxBuilder(17)
            .input("a", ElementType.F32, "?", "?", "*", -1, "", "a_0")
            .input("b", ElementType.I64, "3", "past + 1", 0)
            .input("w", ElementType.F32)
            .initializer("w", Tensor.scalar(1))
            .output("a");

    assertThat(OnnxModel.read(save(model)).inputs())
        .hasToString("{a=f32[a_0_, a_1, a_2, a_3, a_4, a_0], b=i64[3, `past + 1`, 0]}");
  }

  @Test
  void findsInputsThatReachAShapeThroughFunctions() {
    OnnxBuilder twice =
        new OnnxBuilder(17).input("v", ElementType.I64).node("Add", "v v", "r").output("r");
    OnnxModel model =
        OnnxModel.read(
            save(
                model()
                    .input("count", ElementType.I64, 1)
                    .function("Twice", twice)
                    .node("local.Twice", "count", "doubled")
                    .node("Unsqueeze", "x doubled", "y")
                    .output("y")));

    assertThat(model.inputsNeededAsConstants()).containsExactly("count");
    assertThatThrownBy(() -> model.toGraph(Bindings.NONE))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContainingAll("net.onnx: node \"/y\": Unsqueeze", "--const count=F.npy")
        .hasMessageNotContaining("--const x");
    Bindings bound =
        new Bindings(Map.of(), Map.of(), Map.of("count", Tensor.of(new long[] {0}, 1)));
    assertThat(model.toGraph(bound).graph().outputs().get(0).type()).hasToString("f32[1, n]");
  }

  @Test
  void inlinesNestedFunctionsWithTheirAttributes() {
    OnnxBuilder leak =
        new OnnxBuilder(17)
            .input("x", ElementType.F32)
            .node("LeakyRelu", "x", "t", "alpha", new OnnxBuilder.Reference("slope"))
            .node("Neg", "t", "y")
            .output("y");
    OnnxBuilder pair =
        new OnnxBuilder(17)
            .input("x", ElementType.F32)
            .node("local.Leak", "x", "t", "slope", new OnnxBuilder.Reference("first"))
            .node("local.Leak", "t", "y")
            .output("y");

    Agreement.check(
        save(
            model()
                .function("Leak", leak, "slope", 0.25)
                .function("Pair", pair, "first", 0.75)
                .node("local.Pair", "x", "t", "first", 0.5)
                .node("local.Pair", "t", "y")
                .output("y", "t")),
        FEED);
  }

  @Test
  void takesTheBranchThatAConstantChoosesAndIgnoresTheOther() {
    OnnxBuilder scale =
        new OnnxBuilder(17).initializer("k", Tensor.scalar(2)).node("Mul", "x k", "r").output("r");
    OnnxBuilder missing = new OnnxBuilder(17).node("com.example.Fancy", "x", "r").output("r");
    OnnxModel model =
        OnnxModel.read(
            save(
                model()
                    .input("c", ElementType.BOOL)
                    .node("If", "c", "y", "then_branch", scale, "else_branch", missing)
                    .output("y")));
    Function<Boolean, Bindings> choose =
        c -> new Bindings(Map.of(), Map.of(), Map.of("c", Tensor.of(new boolean[] {c})));

    assertThat(
            Evaluator.run(model.toGraph(choose.apply(true)).graph(), FEED).get("y").toFloatArray())
        .containsExactly(2, -4, 6);
    assertThatThrownBy(() -> model.toGraph(choose.apply(false)))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContaining("com.example.Fancy (node \"/r\")");
    assertThatThrownBy(() -> model.toGraph(Bindings.NONE))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContaining("com.example.Fancy (node \"/r\")");
  }

  @Test
  void sortsNodesThatAreOutOfOrder() {
    Agreement.check(save(model().node("Neg", "t", "y").node("Relu", "x", "t").output("y")), FEED);
  }

  @Test
  void importsAChainDeeperThanTheStack() {
    OnnxBuilder model = model().node("Neg", "x", "v0");
    for (int i = 1; i < 20_000; i++) {
      model.node("Neg", "v" + (i - 1), "v" + i);
    }

    assertThat(load(model.output("v19999")).graph().work()).hasSize(20_000);
  }

  @Test
  void listsEveryMissingOperatorInOneMessage() {
    Path file =
        save(
            model()
                .node("RandomUniformLike", "x", "a")
                .node("com.example.Fancy", "a", "b")
                .node("RandomUniformLike", "b", "c")
                .output("c"));

    assertThatThrownBy(() -> OnnxModel.read(file))
        .isInstanceOf(UnsupportedException.class)
        .hasMessage(
            file
                + ": 2 operators are not supported: RandomUniformLike (node \"/a\" and 1 more),"
                + " com.example.Fancy (node \"/b\"). Ingot draws no random numbers; export the model with them as an input");
  }

  static Stream<Object[]> unsupportedModels() {
    return Stream.of(
        new Object[] {
          new OnnxBuilder(99).input("x", ElementType.F32).node("Relu", "x", "y"), "Relu of opset 99"
        },
        new Object[] {
          model().input("y", DataType.COMPLEX64), "input \"y\": the element type complex64"
        },
        new Object[] {
          model().node("Cast", "x", "y", "to", 8), "node \"/y\": Cast from f32 to string"
        },
        new Object[] {
          model().integers("s", 1, 1, 1, 1, 1, 1, 1, 1, -1).node("Reshape", "x s", "y"),
          "a rank of 9"
        },
        new Object[] {
          model().initializer("t", Tensor.of(new boolean[] {true})).node("Dropout", "x _ t", "y"),
          "Dropout in training mode"
        });
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("unsupportedModels")
  void refusesWhatIsValidButNotSupported(OnnxBuilder model, String cause) {
    assertThatThrownBy(() -> load(model.output("y")))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContainingAll("net.onnx: ", cause);
  }

  static Stream<Object[]> invalidModels() {
    return Stream.of(
        new Object[] {model(), "an output: nothing defines the value \"y\""},
        new Object[] {
          model().node("Relu", "q", "y"), "node \"/y\": nothing defines the value \"q\""
        },
        new Object[] {
          model().node("Relu", "x", "y").node("Neg", "x", "y"), "\"y\" is defined twice"
        },
        new Object[] {model().node("Relu", "t", "y").node("Neg", "y", "t"), "a cycle"},
        new Object[] {model().node("Add", "x", "y"), "node \"/y\": Add needs input 2"},
        new Object[] {model().node("Relu", "x x", "y"), "Relu takes at most 1 input"},
        new Object[] {model().node("Relu", "x", "y z"), "has 2 outputs, but gives only 1"},
        new Object[] {model().node("Elu", "x", "y", "alfa", 1.0), "Elu has no attribute alfa"},
        new Object[] {model().node("Elu", "x", "y", "alpha", "1"), "alpha to be a float"},
        new Object[] {model().node("Softmax", "x", "y", "axis", 1), "axis 1, but the rank is 1"},
        new Object[] {
          model().integers("k", 1).node("Add", "x k", "y"), "x is f32[n] and k is i64[1]"
        });
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("invalidModels")
  void namesThePlaceAndCauseOfAFault(OnnxBuilder model, String cause) {
    assertThatThrownBy(() -> load(model.output("y")))
        .isExactlyInstanceOf(IngotException.class)
        .hasMessageContainingAll("net.onnx: ", cause);
  }
}
