package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.ErrorLocation;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.compiler.onnx.proto.GraphProto;
import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.compiler.onnx.proto.ValueInfoProto;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What a model declares about its inputs and outputs. */
public final class ModelInterface {
  /** What exporters call a size that they do not know. Two such sizes need not be equal. */
  private static final Pattern UNKNOWN = Pattern.compile("|[*?]|None|0|-\\d+");

  private static final Pattern NUMBER = Pattern.compile("[1-9]\\d{0,8}");

  private ModelInterface() {}

  /** Notes each input and output that is not supported. */
  public static void checkSupported(GraphProto graph, UnsupportedFeatures unsupported) {
    Set<String> initialized = initialized(graph);
    for (ValueInfoProto input : graph.inputs()) {
      if (!initialized.contains(input.name())) {
        String place = ErrorLocation.of("input", input.name());
        unsupported.attempt(
            () -> ErrorLocation.within(place, () -> type(input, new HashSet<>())), List.of());
      }
    }
    for (ValueInfoProto output : graph.outputs()) {
      GraphProto alone = new GraphProto(List.of(), List.of(), List.of(), List.of(output));
      unsupported.attempt(() -> outputs(alone), List.of());
    }
  }

  /** Returns the names of the inputs in order, without those that an initializer gives a value. */
  public static List<String> inputNames(GraphProto graph) {
    Set<String> initialized = initialized(graph);
    return graph.inputs().stream()
        .map(ValueInfoProto::name)
        .filter(name -> !initialized.contains(name))
        .toList();
  }

  private static Set<String> initialized(GraphProto graph) {
    return graph.initializers().stream().map(TensorProto::name).collect(Collectors.toSet());
  }

  public static Map<String, TensorType> inputs(GraphProto graph) {
    Set<String> initialized = initialized(graph);
    Set<String> symbols =
        graph.inputs().stream()
            .flatMap(input -> input.shape().orElse(List.of()).stream())
            .map(ValueInfoProto.Dimension::name)
            .collect(Collectors.toCollection(HashSet::new));
    Map<String, TensorType> inputs = new LinkedHashMap<>();
    for (ValueInfoProto input : graph.inputs()) {
      String place = ErrorLocation.of("input", input.name());
      if (!initialized.contains(input.name())
          && inputs.put(input.name(), ErrorLocation.within(place, () -> type(input, symbols)))
              != null) {
        throw new IngotException(place + " is declared twice");
      }
    }
    return inputs;
  }

  /**
   * Returns the element types that outputs declare. Their shapes are often stale, so are not read.
   */
  public static Map<String, ElementType> outputs(GraphProto graph) {
    Map<String, ElementType> types = new HashMap<>();
    if (graph.outputs().isEmpty()) {
      throw new IngotException("the graph has no output");
    }
    for (ValueInfoProto output : graph.outputs()) {
      if (!output.isTensor() || output.dataType() != 0) {
        types.put(
            output.name(),
            ErrorLocation.within(ErrorLocation.of("output", output.name()), () -> element(output)));
      }
    }
    return types;
  }

  private static ElementType element(ValueInfoProto value) {
    if (!value.isTensor()) {
      throw new UnsupportedException(
          "sequences, maps, optionals and sparse tensors are not supported");
    }
    return DataType.of(value.dataType()).element();
  }

  private static TensorType type(ValueInfoProto input, Set<String> symbols) {
    ElementType element = element(input);
    List<ValueInfoProto.Dimension> sizes =
        input
            .shape()
            .orElseThrow(() -> new UnsupportedException("an unknown rank is not supported"));
    Emitter.checkRank(sizes.size());
    List<Dim> shape = new ArrayList<>();
    for (ValueInfoProto.Dimension size : sizes) {
      shape.add(size(size, input.name() + "_" + shape.size(), symbols));
    }
    return new TensorType(element, shape);
  }

  /**
   * A name that is an expression, such as {@code past + 1}, is a symbol like any other. Exporters
   * write such names as hints, and models are called with sizes that belie them.
   */
  private static Dim size(ValueInfoProto.Dimension size, String wish, Set<String> symbols) {
    if (size.value() >= 0) {
      return Dim.of(size.value());
    }
    if (NUMBER.matcher(size.name()).matches()) {
      return Dim.of(Long.parseLong(size.name()));
    }
    if (!UNKNOWN.matcher(size.name()).matches()) {
      return Dim.symbol(size.name());
    }
    String name = wish;
    while (!symbols.add(name)) {
      name += "_";
    }
    return Dim.symbol(name);
  }
}
