package dev.ingot.ir.graph;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What is fixed about a model's inputs ahead of time.
 *
 * @param dims sizes for symbols
 * @param shapes whole shapes for inputs, which fix the symbols in their types
 * @param constants values for inputs, which become frozen parameters. Floats take the input's
 *     width.
 */
public record Bindings(
    Map<String, Long> dims, Map<String, List<Long>> shapes, Map<String, Tensor> constants) {
  public static final Bindings NONE = new Bindings(Map.of(), Map.of(), Map.of());

  public Bindings {
    dims = Map.copyOf(dims);
    shapes = Map.copyOf(shapes);
    constants = Map.copyOf(constants);
  }

  /**
   * Checks these bindings against the types that the inputs declare, and returns the symbols fixed.
   */
  public Map<String, Dim> resolve(Map<String, TensorType> inputs) {
    Set<String> known = new TreeSet<>();
    inputs.values().forEach(type -> type.shape().forEach(size -> known.addAll(size.symbols())));
    known.removeAll(Dim.RAGGED.symbols());
    Map<String, Dim> symbols = new HashMap<>();
    new TreeMap<>(dims)
        .forEach(
            (symbol, size) -> {
              if (!known.contains(symbol)) {
                throw new IngotException(
                    "no input has a size named " + symbol + "; " + choices(known));
              }
              if (size < 0) {
                throw new IngotException("the size " + symbol + " cannot be " + size);
              }
              symbols.put(symbol, Dim.of(size));
            });
    new TreeMap<>(shapes).forEach((name, shape) -> bind(name, shape, inputs, symbols));
    new TreeMap<>(constants)
        .forEach(
            (name, tensor) -> {
              TensorType declared = bind(name, sizes(tensor), inputs, symbols);
              if (declared.element() != tensor.elementType()
                  && !(declared.element().isFloat() && tensor.elementType().isFloat())) {
                throw new IngotException(
                    "input " + name + ": expected " + declared + ", but got " + tensor);
              }
            });
    return symbols;
  }

  /** As the other {@code resolve}, for the inputs of a graph. */
  public Map<String, Dim> resolve(Graph graph) {
    Map<String, TensorType> inputs = new LinkedHashMap<>();
    graph.inputs().forEach(input -> inputs.put(input.name(), input.type()));
    return resolve(inputs);
  }

  /** Returns a copy of {@code graph} with these bindings in it. */
  public Graph applyTo(Graph graph) {
    return bind(graph, resolve(graph));
  }

  private Graph bind(Graph graph, Map<String, Dim> symbols) {
    Graph bound =
        graph.rebuild(
            (node, operands) -> {
              try {
                if (node.definition() instanceof Definition.Input) {
                  return input(node.name(), node.type().substitute(symbols));
                }
                if (node.definition() instanceof Control control) {
                  List<Graph> subgraphs =
                      control.subgraphs().stream().map(inner -> NONE.bind(inner, symbols)).toList();
                  return Node.control(control.substitute(symbols, subgraphs), operands);
                }
                return node.definition() instanceof Computation computation
                    ? Node.compute(computation.substitute(symbols), operands)
                    : node.withOperands(operands);
              } catch (TypeException e) {
                throw new IngotException(node.place() + ": " + e.getMessage(), e);
              }
            });
    bound.substituteInChecks(symbols);
    return bound;
  }

  /** Returns the node for a declared input: the input itself, or the constant bound to it. */
  public Node input(String name, TensorType type) {
    Tensor value = constants.get(name);
    if (value == null) {
      return Node.input(type);
    }
    Tensor converted = value.cast(type.element());
    return Node.parameter(TensorType.of(converted), Initializer.of(converted), false);
  }

  private static TensorType bind(
      String name, List<Long> shape, Map<String, TensorType> inputs, Map<String, Dim> symbols) {
    TensorType declared = inputs.get(name);
    if (declared == null) {
      throw new IngotException("there is no input named " + name + "; " + choices(inputs.keySet()));
    }
    TensorType expected = declared.substitute(symbols);
    boolean fits = shape.size() == declared.rank();
    for (int axis = 0; fits && axis < shape.size(); axis++) {
      if (declared.size(axis).equals(Dim.RAGGED)) {
        continue;
      }
      Dim size = Dim.of(shape.get(axis));
      declared.size(axis).symbolName().ifPresent(symbol -> symbols.putIfAbsent(symbol, size));
      Dim bound = declared.size(axis).substitute(symbols);
      fits = size.value() >= 0 && (!bound.isConstant() || bound.equals(size));
    }
    if (!fits) {
      throw new IngotException(
          "input " + name + ": expected " + expected + ", but got the shape " + shape);
    }
    return declared;
  }

  private static String choices(Set<String> names) {
    return names.isEmpty() ? "there are none" : "there are: " + String.join(", ", names);
  }

  private static List<Long> sizes(Tensor tensor) {
    return Dim.listOf(tensor.shape()).stream().map(Dim::value).toList();
  }
}
