package dev.ingot.compiler.random;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * A random graph in the making, with its inputs. It evaluates each step and drops one whose values
 * are large, so that rounding stays far below the tolerance and any mismatch is a fault.
 */
final class Sketch {
  private static final double LARGEST_VALUE = 16;
  private static final int MOST_ELEMENTS = 20_000;

  final Graph graph = new Graph("random");
  final Map<String, Tensor> inputs = new LinkedHashMap<>();

  private final Random random;
  private final RandomTensors tensors;
  private final Map<String, Dim> symbols = new HashMap<>();
  private final Map<Node, Tensor> known = new HashMap<>();
  private final List<Node> values = new ArrayList<>();

  /** The symbols that no input may have, as they get their values during a call. */
  private final Set<String> defined = new HashSet<>();

  private int named;

  Sketch(long seed) {
    this.tensors = new RandomTensors(seed);
    // Seeds that are close give Random close first numbers, so these are mixed first.
    this.random = new Random(new SplittableRandom(seed).nextLong());
    int rank = pick(0, 1, 2, 2, 3, 3, 4, 4, 4, 4, 5);
    List<Dim> shape = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      int size =
          chance(0.02)
              ? 0
              : axis == 0
                  ? pick(1, 1, 2, 3)
                  : axis == 1 || axis == rank - 1 && chance(0.3)
                      ? channels()
                      : between(1, rank > 4 ? 4 : 9);
      boolean symbolic = chance(axis == 0 ? 0.5 : 0.1);
      symbols.put("s" + axis, Dim.of(size));
      shape.add(symbolic ? Dim.symbol("s" + axis) : Dim.of(size));
    }
    values.add(graph.add("x", input(shape)));
    inputs.put("x", known.get(values.get(0)));
  }

  boolean isSymbolic() {
    return graph.inputs().stream().anyMatch(input -> !input.type().isStatic());
  }

  /** Returns inputs in which each symbol is larger, and whose elements repeat the usual ones. */
  Map<String, Tensor> inputsLongerBy(int more) {
    Map<String, Dim> larger = new HashMap<>();
    symbols.forEach((name, size) -> larger.put(name, Dim.of(size.value() + more)));
    Map<String, Tensor> longer = new LinkedHashMap<>();
    for (Node input : graph.inputs()) {
      Tensor usual = inputs.get(input.name());
      Tensor tensor = Tensor.zeros(usual.elementType(), input.type().substitute(larger).sizes());
      for (int i = 0; usual.elementCount() > 0 && i < tensor.elementCount(); i++) {
        usual.copyTo(i % usual.elementCount(), tensor, i, 1);
      }
      longer.put(input.name(), tensor);
    }
    return longer;
  }

  /** Keeps the value that {@code step} makes, if it is well-typed and tame. */
  void attempt(Supplier<Node> step) {
    try {
      Node node = step.get();
      List<Node> fresh = Walk.ancestry(List.of(node), graph::contains);
      if (fresh.isEmpty()
          || fresh.stream()
              .anyMatch(
                  part -> part.type().substitute(symbols).elementCount().value() > MOST_ELEMENTS)) {
        return;
      }
      Evaluator evaluator = new Evaluator(symbols, known);
      Tensor value = evaluator.valueOf(node);
      if (isTame(value)
          && fresh.stream()
              .noneMatch(
                  part ->
                      known.containsKey(part) && !Collections.disjoint(part.symbols(), defined))) {
        for (Node part : fresh) {
          if (known.containsKey(part)) {
            inputs.put(graph.add("x" + inputs.size(), part).name(), known.get(part));
          }
        }
        fresh.forEach(part -> known.put(part, evaluator.valueOf(part)));
        values.add(graph.add("v" + ++named, node));
      }
    } catch (IngotException refused) {
      // Steps choose freely, and type inference sorts out what does not fit.
    }
  }

  private static boolean isTame(Tensor value) {
    return IntStream.range(0, value.elementCount())
        .allMatch(i -> Math.abs(value.getDouble(i)) <= LARGEST_VALUE);
  }

  /** Adds a branch or a loop, and keeps its results if all are tame. */
  void addControl(String name, Node control) {
    Evaluator evaluator = new Evaluator(symbols, known);
    List<Node> results =
        IntStream.range(0, control.control().orElseThrow().results().size())
            .mapToObj(control::result)
            .toList();
    try {
      if (!results.stream().map(evaluator::valueOf).allMatch(Sketch::isTame)) {
        return;
      }
    } catch (IngotException refused) {
      return;
    }
    graph.add(name, control);
    known.put(control, evaluator.valueOf(control));
    for (Node result : results) {
      remember(graph.add("v" + ++named, result), evaluator.valueOf(result));
      values.add(values.size() - (chance(0.5) ? 0 : 1), result);
    }
  }

  /** Runs steps that start from {@code first}, and takes back their values, after that one. */
  List<Node> inBlock(Node first, Runnable steps) {
    int start = values.size();
    values.add(first);
    steps.run();
    List<Node> made = List.copyOf(values.subList(start, values.size()));
    values.subList(start, values.size()).clear();
    return made;
  }

  /** Adds an input of a loop's body, with its value in the first iteration. */
  Node formal(String name, TensorType type, Tensor first) {
    return remember(graph.add(name, Node.input(type)), first);
  }

  /** Adds an input of the model. */
  Node input(String name, Tensor value) {
    inputs.put(name, value);
    return formal(name, TensorType.of(value), value);
  }

  /** Gives a new symbol the value of {@code count}. */
  Dim defineSize(String symbol, Node count) {
    Tensor value = new Evaluator(symbols, known).valueOf(count);
    Dim size = Dim.symbol(symbol);
    OpCall define = OpCall.of(DataDependent.DEFINE_SIZE).with(Attributes.SIZE, size);
    graph.add("size_" + symbol, Node.call(define, count));
    symbols.put(symbol, Dim.of(value.getLong(0)));
    defined.add(symbol);
    return size;
  }

  Tensor valueOf(Node node) {
    return known.get(node);
  }

  private Node remember(Node node, Tensor value) {
    known.put(node, value);
    for (int axis = 0; axis < value.rank(); axis++) {
      Dim size = Dim.of(value.size(axis));
      node.type()
          .size(axis)
          .symbolName()
          .filter(symbol -> symbols.putIfAbsent(symbol, size) == null)
          .ifPresent(defined::add);
    }
    return node;
  }

  /** Makes outputs of the last value, of most that nothing reads, and of a few that are read. */
  void finish() {
    for (Node value : values) {
      if (value == values.get(values.size() - 1)
          || chance(graph.uses(value).isEmpty() ? 0.8 : 0.08)) {
        graph.addOutput(value);
      }
    }
  }

  /** Returns the newest value more often than not, which makes chains with branches. */
  Node value() {
    return chance(0.7) ? values.get(values.size() - 1) : pick(values);
  }

  /**
   * Returns a value to combine with {@code x}: an older one, an input or a constant, often smaller.
   */
  Node partner(Node x) {
    List<Node> alike = values.stream().filter(value -> value.type().equals(x.type())).toList();
    if (!alike.isEmpty() && chance(0.35)) {
      return chance(0.9) ? pick(alike) : pick(values);
    }
    List<Dim> shape = new ArrayList<>(x.type().shape());
    int kept =
        shape.isEmpty()
            ? 0
            : pick(1 % shape.size(), shape.size() - 1, between(0, shape.size() - 1));
    double drop = pick(0.0, 0.5, 1.0, 1.0);
    for (int axis = 0; axis < shape.size(); axis++) {
      shape.set(
          axis,
          axis != kept && chance(drop)
              ? Dim.ONE
              : shape.get(axis).is(1) && chance(0.05) ? Dim.of(3) : shape.get(axis));
    }
    List<Dim> smaller = shape.subList(chance(0.5) ? 0 : between(0, shape.size()), shape.size());
    return operand(smaller, 0.6, 1);
  }

  /** Returns weights of up to {@code limit}: usually frozen, at times trainable or an input. */
  Node operand(List<Dim> shape, double frozen, double limit) {
    TensorType type = new TensorType(ElementType.F32, shape);
    Tensor value = tensors.uniform(-limit, limit, type.substitute(symbols).sizes());
    if (type.isStatic() && chance(frozen)) {
      return chance(0.95)
          ? Node.constant(value)
          : Node.parameter(type, Initializer.of(value), true);
    }
    Node input = Node.input(type);
    known.put(input, value);
    return input;
  }

  /** Returns random elements of a type other than f32. */
  Node integers(ElementType type, long... shape) {
    return Node.constant(tensors.next(type, shape));
  }

  /** Returns a random input, which no rounding has touched, so it may be compared or quantised. */
  Node exact(ElementType type, List<Dim> shape) {
    Node input = Node.input(new TensorType(type, shape));
    known.put(input, tensors.next(type, input.type().substitute(symbols).sizes()));
    return input;
  }

  private Node input(List<Dim> shape) {
    return operand(shape, 0, 2);
  }

  int channels() {
    return pick(1, 2, 3, 4, 5, 7, 8, 8, 12, 16, 17, 24, 32);
  }

  List<Integer> permutation(int rank) {
    List<Integer> perm = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
    if (rank > 2 && chance(0.6)) {
      Collections.rotate(perm.subList(1, rank), pick(-1, 1));
    } else {
      Collections.shuffle(perm, random);
    }
    return perm;
  }

  boolean chance(double probability) {
    return random.nextDouble() < probability;
  }

  int between(int low, int high) {
    return random.nextInt(low, Math.max(low, high) + 1);
  }

  <T> List<T> listOf(int length, Supplier<T> item) {
    return IntStream.range(0, Math.max(length, 0)).mapToObj(i -> item.get()).toList();
  }

  @SafeVarargs
  final <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
