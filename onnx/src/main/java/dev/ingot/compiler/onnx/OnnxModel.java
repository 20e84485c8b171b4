package dev.ingot.compiler.onnx;

import dev.ingot.compiler.onnx.importer.ImportAttempts;
import dev.ingot.compiler.onnx.importer.Imported;
import dev.ingot.compiler.onnx.importer.Importer;
import dev.ingot.compiler.onnx.importer.ModelAnalysis;
import dev.ingot.compiler.onnx.importer.ModelInterface;
import dev.ingot.compiler.onnx.importer.OperatorTable;
import dev.ingot.compiler.onnx.importer.UnsupportedFeatures;
import dev.ingot.compiler.onnx.model.ErrorLocation;
import dev.ingot.compiler.onnx.model.ModelPart;
import dev.ingot.compiler.onnx.model.OnnxGraph;
import dev.ingot.compiler.onnx.proto.ModelProto;
import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * An ONNX model whose operators are all supported. Its weights stay in the file, which must not
 * change while a graph made from it is in use.
 *
 * <pre>{@code
 * OnnxModel model = OnnxModel.read(Path.of("resnet50.onnx"));
 * Graph graph = model.toGraph(Bindings.NONE).graph();
 * }</pre>
 */
public final class OnnxModel {
  private static final OperatorTable OPERATORS = new OperatorTable(Operators.all());

  private final Path file;
  private final List<TensorProto> initializers;
  private final ModelPart whole;
  private final OnnxGraph body;
  private final ModelAnalysis analysis;
  private final Map<String, TensorType> inputs;
  private final Map<String, ElementType> outputs;

  private OnnxModel(Path file, ModelPart whole, List<String> cut) {
    ModelPart model = cut.isEmpty() ? whole : whole.cutAt(cut);
    this.file = file;
    this.whole = whole;
    this.initializers = model.graph().initializers();
    this.body = model.body();
    this.analysis =
        new ModelAnalysis(OPERATORS, body, initializers.stream().map(TensorProto::name).toList());
    UnsupportedFeatures unsupported = analysis.unsupported();
    analysis.checkOperators(unsupported);
    ModelInterface.checkSupported(model.graph(), unsupported);
    unsupported.throwIfAny();
    this.inputs = Collections.unmodifiableMap(ModelInterface.inputs(model.graph()));
    this.outputs = ModelInterface.outputs(model.graph());
  }

  /**
   * Reads a model.
   *
   * @throws UnsupportedException if it needs operators, inputs or outputs that Ingot lacks
   * @throws IngotException if the file cannot be read or is no valid model
   */
  public static OnnxModel read(Path file) {
    return read(file, List.of());
  }

  /** Reads only what {@code outputs} need, which become the outputs, or all if there are none. */
  public static OnnxModel read(Path file, List<String> outputs) {
    return ErrorLocation.reading(
        file, () -> new OnnxModel(file, ModelPart.whole(ModelProto.read(file)), outputs));
  }

  /** Returns the model that {@link #read(Path, List)} gives for {@code values}. */
  public OnnxModel cutAt(List<String> values) {
    return ErrorLocation.within(file.toString(), () -> new OnnxModel(file, whole, values));
  }

  /** Returns the names of the file's inputs in order, with those that a cut has dropped. */
  public List<String> declaredInputs() {
    return ModelInterface.inputNames(whole.graph());
  }

  /** Returns the inputs in order, without those that an initializer gives a value. */
  public Map<String, TensorType> inputs() {
    return inputs;
  }

  /**
   * Returns the inputs whose values, and not just shapes, reach a shape or an attribute. {@link
   * #toGraph} needs them bound as constants.
   */
  public Set<String> inputsNeededAsConstants() {
    Set<String> needed = new LinkedHashSet<>(inputs.keySet());
    needed.retainAll(analysis.neededAsConstants());
    return needed;
  }

  /**
   * Returns a new graph of this model, with {@code bindings} in place.
   *
   * @throws UnsupportedException if a node is used in a way that Ingot lacks
   * @throws IngotException if a node is invalid, or the bindings do not fit the inputs
   */
  public Imported toGraph(Bindings bindings) {
    Map<String, Dim> symbols = bindings.resolve(inputs);
    return ErrorLocation.within(
        file.toString(),
        () ->
            ImportAttempts.run(
                ir -> {
                  Map<String, Node> given = new LinkedHashMap<>();
                  inputs.forEach(
                      (name, type) ->
                          given.put(name, bindings.input(name, type.substitute(symbols))));
                  return new Importer(file, graphName(), initializers, body, analysis, ir)
                      .run(given, outputs);
                }));
  }

  /**
   * Names the values that training has set: the initializers, or in a model that has none the
   * constants, but for the statistics of batch normalisations.
   */
  public Set<String> learntValues() {
    Set<String> values = new HashSet<>();
    initializers.forEach(tensor -> values.add(tensor.name()));
    if (values.isEmpty()) {
      body.allSteps()
          .filter(step -> step.op().equals("Constant"))
          .forEach(step -> values.addAll(step.outputs()));
    }
    body.allSteps()
        .filter(step -> step.op().equals("BatchNormalization"))
        .forEach(step -> step.inputs().stream().skip(3).forEach(values::remove));
    return values;
  }

  /** A file called {@code model.onnx} says nothing of its model, but its folder does. */
  private String graphName() {
    Path path = file.toAbsolutePath().normalize();
    String stem = String.valueOf(path.getFileName()).replaceFirst("(?<=.)\\.[^.]*$", "");
    return stem.equals("model") && path.getNameCount() > 1
        ? path.getName(path.getNameCount() - 2).toString()
        : stem;
  }
}
