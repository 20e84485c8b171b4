package dev.ingot.compiler.onnx.export;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes and initializers of the ONNX graph that is being written. A value is its name. */
final class Body {
  static final String CONTRIB_DOMAIN = "com.microsoft";

  private static final int FLOAT = 1;
  private static final int INT = 2;
  private static final int STRING = 3;
  private static final int GRAPH = 5;
  private static final int INTS = 7;

  private final Graph graph;
  private final Fields fields;
  private final @Nullable Body outer;
  private final Set<String> labels = new HashSet<>();

  /** For each symbol, a value and an axis of that size. */
  private final Map<String, Map.Entry<String, Integer>> axes = new HashMap<>();

  /** The names of constants, and of the values that a subgraph captures. */
  private final Map<Node, String> names = new HashMap<>();

  private final Map<Dim, String> sizes = new HashMap<>();
  private String stem = "";
  private ElementType floats = ElementType.F32;

  /** Writes into {@code fields}, and takes made-up names from {@code graph}. */
  Body(Graph graph, Fields fields) {
    this(graph, fields, null);
  }

  private Body(Graph graph, Fields fields, @Nullable Body outer) {
    this.graph = graph;
    this.fields = fields;
    this.outer = outer;
  }

  /** Starts a subgraph of the node that is being written. */
  Body nested(Graph subgraph, Fields into) {
    Body inner = new Body(subgraph, into, this);
    inner.stem = stem;
    return inner;
  }

  void alias(Node node, String name) {
    names.put(node, name);
  }

  /** Notes a value from whose shape symbols can be read. */
  void showsSizes(String value, TensorType type) {
    for (int axis = 0; axis < type.rank(); axis++) {
      Map.Entry<String, Integer> place = Map.entry(value, axis);
      type.size(axis).symbolName().ifPresent(symbol -> axes.putIfAbsent(symbol, place));
    }
  }

  /** One ONNX node, which is written when its result is asked for. */
  final class PendingNode {
    private final String type;
    private final Fields node = new Fields();

    private PendingNode(String type, List<String> inputs) {
      this.type = type;
      inputs.forEach(input -> node.text(1, input));
      node.text(4, type);
    }

    PendingNode with(String name, long value) {
      return attribute(name, INT, new Fields().integer(3, value));
    }

    PendingNode with(String name, boolean value) {
      return with(name, value ? 1 : 0);
    }

    PendingNode with(String name, float value) {
      return attribute(name, FLOAT, new Fields().real(2, value));
    }

    PendingNode with(String name, String value) {
      return attribute(name, STRING, new Fields().text(4, value));
    }

    PendingNode with(String name, Enum<?> value) {
      return with(name, value.name().toLowerCase(Locale.ROOT));
    }

    /** Sets a list, unless it is empty, which stands for the default. */
    PendingNode with(String name, List<? extends Number> values) {
      Fields list = new Fields();
      values.forEach(value -> list.integer(8, value.longValue()));
      return values.isEmpty() ? this : attribute(name, INTS, list);
    }

    PendingNode withGraph(String name, Fields subgraph) {
      return attribute(name, GRAPH, new Fields().message(6, subgraph));
    }

    /** Passes over the first result, which nothing reads. */
    PendingNode secondResult() {
      node.text(2, fresh("unused"));
      return this;
    }

    /** Writes the node as a step toward another's value. */
    String result() {
      return results(1).get(0);
    }

    List<String> results(int count) {
      List<String> names = Stream.generate(() -> fresh(type)).limit(count).toList();
      write(names, names.get(0));
      return names;
    }

    void write(List<String> values, String label) {
      values.subList(0, values.size() - 1).forEach(name -> node.text(2, name));
      write(values.get(values.size() - 1), label);
    }

    void write(String value, String label) {
      fields.message(1, node.text(2, value).text(3, labels.add(label) ? label : fresh(type)));
    }

    private PendingNode attribute(String name, int kind, Fields value) {
      node.message(5, value.text(1, name).integer(20, kind));
      return this;
    }
  }

  /** Names what follows after {@code node}. */
  void workFor(Node node) {
    stem = node.name();
    floats = node.type().element() == ElementType.F64 ? ElementType.F64 : ElementType.F32;
  }

  PendingNode operator(String type, String... inputs) {
    return operator(type, List.of(inputs));
  }

  PendingNode operator(String type, List<String> inputs) {
    return new PendingNode(type, inputs);
  }

  /** As {@link #operator}, for one of ONNX Runtime's own. */
  PendingNode contribOperator(String type, List<String> inputs) {
    PendingNode operator = new PendingNode(type, inputs);
    operator.node.text(7, CONTRIB_DOMAIN);
    return operator;
  }

  /** Writes a node without attributes, and returns its result. */
  String apply(String type, String... inputs) {
    return operator(type, inputs).result();
  }

  /** Returns the name of a value. A parameter is written when it is first read. */
  String name(Node node) {
    if (node.definition() instanceof Definition.Parameter) {
      return names.computeIfAbsent(node, any -> initializer(node.name(), node.load()));
    }
    return node.isLiteral()
        ? names.computeIfAbsent(node, any -> constant(node.load()))
        : names.getOrDefault(node, node.name());
  }

  String constant(Tensor value) {
    return initializer(fresh("const"), value);
  }

  /** Returns a float of the width that the current node computes in. */
  String scalar(float value) {
    return constant(Tensor.scalar(value).cast(floats));
  }

  String integers(List<? extends Number> values) {
    return constant(
        Tensor.of(values.stream().mapToLong(Number::longValue).toArray(), values.size()));
  }

  /** Returns a vector of sizes, which is computed from the shapes of the inputs if it has to be. */
  String sizes(List<Dim> dims) {
    return dims.stream().allMatch(Dim::isConstant)
        ? integers(dims.stream().map(Dim::value).toList())
        : operator("Concat", dims.stream().map(this::size).toList()).with("axis", 0).result();
  }

  /** Returns a vector of one size. */
  String size(Dim dim) {
    return dim.fold(new Arithmetic()).name;
  }

  private String initializer(String name, Tensor value) {
    fields.message(5, Fields.ofTensor(name, value));
    return name;
  }

  String fresh(String suffix) {
    return unique(stem + "." + suffix.toLowerCase(Locale.ROOT));
  }

  private String unique(String wish) {
    return outer == null ? graph.freshName(wish) : outer.unique(wish);
  }

  private record NamedSize(Dim dim, String name) {}

  /** Emits the arithmetic of sizes, and each size only once. */
  private final class Arithmetic implements Dim.Algebra<NamedSize> {
    @Override
    public NamedSize constant(long value) {
      return once(Dim.of(value), () -> integers(List.of(value)));
    }

    @Override
    public NamedSize symbol(String name) {
      Dim symbol = Dim.symbol(name);
      Optional<Node> definer = graph.definer(name).filter(node -> node.control().isEmpty());
      if (definer.isPresent()) {
        return once(symbol, () -> apply("Unsqueeze", definer.get().name(), integers(List.of(0))));
      }
      Map.Entry<String, Integer> axis = axes.get(name);
      return once(
          symbol,
          () ->
              axis == null
                  ? Objects.requireNonNull(outer).size(symbol)
                  : operator("Shape", axis.getKey())
                      .with("start", axis.getValue())
                      .with("end", axis.getValue() + 1)
                      .result());
    }

    @Override
    public NamedSize plus(NamedSize left, NamedSize right) {
      return once(left.dim.plus(right.dim), () -> apply("Add", left.name, right.name));
    }

    @Override
    public NamedSize times(NamedSize left, NamedSize right) {
      return once(left.dim.times(right.dim), () -> apply("Mul", left.name, right.name));
    }

    /** ONNX divides toward zero, so a dividend that may be negative loses its remainder first. */
    @Override
    public NamedSize floorDiv(NamedSize dividend, NamedSize divisor) {
      return once(
          dividend.dim.floorDiv(divisor.dim),
          () ->
              apply(
                  "Div",
                  dividend.dim.isAtLeast(Dim.ZERO)
                      ? dividend.name
                      : apply("Sub", dividend.name, apply("Mod", dividend.name, divisor.name)),
                  divisor.name));
    }

    @Override
    public NamedSize min(NamedSize left, NamedSize right) {
      return once(left.dim.min(right.dim), () -> apply("Min", left.name, right.name));
    }

    @Override
    public NamedSize max(NamedSize left, NamedSize right) {
      return once(left.dim.max(right.dim), () -> apply("Max", left.name, right.name));
    }

    private NamedSize once(Dim dim, Supplier<String> emit) {
      return new NamedSize(dim, sizes.computeIfAbsent(dim, any -> emit.get()));
    }
  }
}
