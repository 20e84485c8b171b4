package dev.ingot.compiler.source;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.onnx.OnnxModel;
import dev.ingot.compiler.onnx.importer.Imported;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.OutputCut;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** A model that has been read but not compiled, in any of the source formats. */
public sealed interface ModelFile {
  /** Reads an {@code .onnx} or {@code .ir} file, a checkpoint, or a compiled jar. */
  static ModelFile read(Path file) {
    return read(file, List.of());
  }

  /** Reads a file and {@linkplain #cutAt cuts} it. What is cut off need not be supported. */
  static ModelFile read(Path file, List<String> outputs) {
    return file.toString().toLowerCase(Locale.ROOT).endsWith(".onnx")
        ? new Onnx(OnnxModel.read(file, outputs))
        : readGraph(file).cutAt(outputs);
  }

  private static ModelFile readGraph(Path file) {
    String name = file.toString().toLowerCase(Locale.ROOT);
    if (name.endsWith(".ir")) {
      return new IrText(GraphParser.parse(file));
    }
    if (name.endsWith(".jar")) {
      ModelJar jar = ModelJar.open(file);
      return new Compiled(jar, new IrText(jar.graphWithWeights()));
    }
    if (Checkpoint.isAt(file)) {
      Checkpoint checkpoint = Checkpoint.read(file);
      return new Trained(checkpoint, new IrText(checkpoint.servingGraph()));
    }
    throw new IngotException(
        file
            + (Files.exists(file)
                ? ": a model to compile is an .onnx or an .ir file, a .model checkpoint or a compiled .jar"
                : ": no such file or folder"));
  }

  /** Returns the inputs as the model declares them, in order. */
  Map<String, TensorType> inputs();

  /** Returns the names that a test folder has inputs for, with those that a cut has dropped. */
  default List<String> declaredInputs() {
    return List.copyOf(inputs().keySet());
  }

  /**
   * Returns the model whose outputs are the named values, without the inputs that those do not
   * need. With no names it is this model.
   */
  ModelFile cutAt(List<String> outputs);

  /**
   * Returns the inputs whose values decide a shape or an attribute, so that they must be constants.
   */
  Set<String> inputsNeededAsConstants();

  /** Returns those of the {@code given} inputs that must be constants. */
  default Map<String, Tensor> constantsAmong(Map<String, Tensor> given) {
    Map<String, Tensor> constants = new HashMap<>(given);
    constants.keySet().retainAll(inputsNeededAsConstants());
    return constants;
  }

  /** Returns the first stage. */
  Imported toGraph(Bindings bindings);

  /** Names the parameters and tables that training changes by default, in a graph of this model. */
  List<String> weights(Graph graph);

  private static List<String> floatParameters(Graph graph, Predicate<Node> wanted) {
    return graph.nodes().stream()
        .filter(
            node ->
                node.definition() instanceof Definition.Parameter
                    && node.type().element() == ElementType.F32)
        .filter(wanted)
        .map(Node::name)
        .toList();
  }

  /** An ONNX file. */
  record Onnx(OnnxModel model) implements ModelFile {
    @Override
    public Map<String, TensorType> inputs() {
      return model.inputs();
    }

    @Override
    public List<String> declaredInputs() {
      return model.declaredInputs();
    }

    @Override
    public Onnx cutAt(List<String> outputs) {
      return outputs.isEmpty() ? this : new Onnx(model.cutAt(outputs));
    }

    @Override
    public Set<String> inputsNeededAsConstants() {
      return model.inputsNeededAsConstants();
    }

    @Override
    public Imported toGraph(Bindings bindings) {
      return model.toGraph(bindings);
    }

    @Override
    public List<String> weights(Graph graph) {
      Set<String> learnt = model.learntValues();
      return floatParameters(graph, node -> learnt.contains(node.name()));
    }
  }

  /** A graph in the IR. */
  record IrText(Graph graph) implements ModelFile {
    @Override
    public IrText cutAt(List<String> outputs) {
      return outputs.isEmpty() ? this : new IrText(OutputCut.of(graph, outputs));
    }

    @Override
    public Map<String, TensorType> inputs() {
      Map<String, TensorType> inputs = new LinkedHashMap<>();
      graph.inputs().forEach(input -> inputs.put(input.name(), input.type()));
      return inputs;
    }

    @Override
    public Set<String> inputsNeededAsConstants() {
      return Set.of();
    }

    @Override
    public Imported toGraph(Bindings bindings) {
      if (graph.outputs().isEmpty()) {
        throw new IngotException("graph " + graph.name() + " has no output");
      }
      Graph bound = bindings.applyTo(graph);
      Verifier.verify(bound);
      return new Imported(bound, List.of(), List.of(), bound.work().size());
    }

    /** The parameters are those that are declared trainable, or all if none is. */
    @Override
    public List<String> weights(Graph bound) {
      List<String> declared = floatParameters(bound, node -> !node.isConstant());
      List<String> parameters =
          declared.isEmpty()
              ? floatParameters(
                  bound, node -> graph.node(node.name()).filter(graph.inputs()::contains).isEmpty())
              : declared;
      return Lists.concat(parameters, bound.tables().stream().map(Node::name).toList());
    }
  }

  /** A file that holds a graph in the IR, beside other things. */
  sealed interface Archive extends ModelFile {
    IrText text();

    @Override
    default Map<String, TensorType> inputs() {
      return text().inputs();
    }

    @Override
    default Set<String> inputsNeededAsConstants() {
      return text().inputsNeededAsConstants();
    }

    @Override
    default Imported toGraph(Bindings bindings) {
      return text().toGraph(bindings);
    }

    @Override
    default List<String> weights(Graph graph) {
      return text().weights(graph);
    }
  }

  /**
   * A checkpoint, which compiles to its {@linkplain Checkpoint#servingGraph serving graph} and its
   * rows.
   */
  record Trained(Checkpoint checkpoint, IrText text) implements Archive {
    @Override
    public Trained cutAt(List<String> outputs) {
      return new Trained(checkpoint, text.cutAt(outputs));
    }
  }

  /** The jar of any release, whose last stage is compiled again. */
  record Compiled(ModelJar jar, IrText text) implements Archive {
    @Override
    public Compiled cutAt(List<String> outputs) {
      return new Compiled(jar, text.cutAt(outputs));
    }

    @Override
    public Imported toGraph(Bindings bindings) {
      Imported imported = text.toGraph(bindings);
      return jar.isOutdated()
          ? imported.withNotice(
              "this jar keeps what an older Ingot imported and folded; only its source model gives"
                  + " all the corrected results that the changelog lists")
          : imported;
    }
  }
}
