package dev.ingot.compiler.source;

import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Fills in the inputs that a user left out with seeded random tensors. */
public final class SampleInputs {
  /** Sizes for a symbol that nothing fixes, tried in turn. A leading axis, the batch, is 1. */
  private static final List<Long> SIZES = List.of(32L, 64L, 224L, 1L);

  /** The same sizes, with that of a usual picture or a long text first. */
  private static final List<Long> LARGE_SIZES = List.of(224L, 64L, 32L, 1L);

  private SampleInputs() {}

  /**
   * Returns a random tensor for each input, with symbols as large as they are in real use.
   *
   * @throws IngotException if those could exhaust the heap
   */
  public static Map<String, Tensor> large(Graph graph) {
    Map<String, Dim> symbols = chooseSizes(graph, Map.of(), LARGE_SIZES);
    double bytes =
        graph.inputs().stream()
            .mapToDouble(
                input ->
                    LongStream.of(sizes(input, symbols))
                        .asDoubleStream()
                        .reduce(input.type().element().bytes(), (a, b) -> Math.abs(a * b)))
            .sum();
    if (bytes > Runtime.getRuntime().maxMemory() / 4.0) {
      throw new IngotException("its inputs would take over a quarter of the heap; raise -Xmx");
    }
    return fill(graph, Map.of(), symbols);
  }

  /**
   * Returns a tensor for each input of {@code graph}: the given one, or a random one whose sizes
   * agree with the given tensors and with {@code fixed}.
   */
  public static Map<String, Tensor> complete(
      Graph graph, Map<String, Tensor> given, Bindings fixed) {
    Map<String, Dim> symbols = new Bindings(fixed.dims(), fixed.shapes(), given).resolve(graph);
    Map<String, Dim> all =
        given.size() == graph.inputs().size() ? symbols : chooseSizes(graph, symbols, SIZES);
    return fill(graph, given, all);
  }

  private static Map<String, Tensor> fill(
      Graph graph, Map<String, Tensor> given, Map<String, Dim> all) {
    RandomTensors random = new RandomTensors(0);
    Map<String, Tensor> inputs = new LinkedHashMap<>();
    for (Node input : graph.inputs()) {
      Tensor tensor = given.get(input.name());
      inputs.put(
          input.name(),
          tensor != null ? tensor : random.next(input.type().element(), sizes(input, all)));
    }
    return inputs;
  }

  private static long[] sizes(Node input, Map<String, Dim> symbols) {
    return input.type().substitute(symbols).shape().stream()
        .mapToLong(size -> size.equals(Dim.RAGGED) ? Tensor.RAGGED : size.value())
        .toArray();
  }

  /**
   * If no choice suits every node, the first is returned, and the model says what is wrong with it.
   */
  private static Map<String, Dim> chooseSizes(
      Graph graph, Map<String, Dim> known, List<Long> sizes) {
    List<Map<String, Dim>> choices =
        sizes.stream().map(size -> withSize(graph, known, size)).toList();
    return choices.stream()
        .distinct()
        .filter(choice -> suits(graph, choice))
        .findFirst()
        .orElse(choices.get(0));
  }

  private static Map<String, Dim> withSize(Graph graph, Map<String, Dim> known, long size) {
    Map<String, Dim> symbols = new HashMap<>(known);
    for (Node input : graph.inputs()) {
      List<Dim> shape = input.type().shape();
      for (int axis = 0; axis < shape.size(); axis++) {
        Dim guess = axis == 0 ? Dim.ONE : Dim.of(size);
        shape.get(axis).symbolName().ifPresent(symbol -> symbols.putIfAbsent(symbol, guess));
      }
    }
    symbols.keySet().removeAll(Dim.RAGGED.symbols());
    return symbols;
  }

  private static boolean suits(Graph graph, Map<String, Dim> symbols) {
    Map<String, Long> sizes = new HashMap<>();
    symbols.forEach((symbol, size) -> sizes.put(symbol, size.value()));
    try {
      new Bindings(sizes, Map.of(), Map.of()).applyTo(graph);
      return true;
    } catch (IngotException illTyped) {
      return false;
    }
  }
}
