package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.OnnxGraph;
import dev.ingot.compiler.onnx.model.OnnxNode;
import dev.ingot.compiler.onnx.shape.Fraction;
import dev.ingot.compiler.onnx.shape.KnownValues;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** An ONNX node as its lowering sees it: inputs as nodes of the IR, and typed attributes. */
public final class NodeContext extends NodeAttributes {
  private final List<Optional<OnnxValue>> inputs;
  private final KnownValues known;
  private final SubgraphImporter subgraphs;

  NodeContext(
      OnnxNode step,
      List<Optional<OnnxValue>> inputs,
      KnownValues known,
      SubgraphImporter subgraphs) {
    super(step);
    this.inputs = inputs;
    this.known = known;
    this.subgraphs = subgraphs;
  }

  void checkAgainst(Operator operator) {
    int most = operator.maxInputs();
    check(
        inputs.size() <= most,
        "takes at most "
            + most
            + (most == 1 ? " input" : " inputs")
            + ", but has "
            + inputs.size());
    for (String name : step.attributes().keySet()) {
      // Before opset 6, many operators have this hint about memory.
      check(
          operator.attributes().contains(name) || name.equals("consumed_inputs"),
          "has no attribute " + name);
    }
    for (String name : step.branches().keySet()) {
      check(operator.attributes().contains(name), "has no attribute " + name);
    }
  }

  /** Returns this node with other inputs, for the lowering of an operator that is a part of it. */
  public NodeContext withInputs(List<Optional<Node>> others) {
    return new NodeContext(
        step,
        others.stream().map(input -> input.<OnnxValue>map(OnnxValue.Single::new)).toList(),
        known,
        subgraphs);
  }

  /** As {@link #withInputs}, for one of them. */
  public NodeContext withInput(int index, Node other) {
    return withInputs(
        IntStream.range(0, inputCount())
            .mapToObj(i -> i == index ? Optional.of(other) : optionalInput(i))
            .toList());
  }

  public int opset() {
    return step.opset();
  }

  public int outputCount() {
    return step.outputs().size();
  }

  public boolean hasOutput(int index) {
    return index < outputCount() && !step.outputs().get(index).isEmpty();
  }

  public int inputCount() {
    return inputs.size();
  }

  public OnnxValue value(int index) {
    return optionalValue(index).orElseThrow(() -> invalid("needs input " + (index + 1)));
  }

  private Optional<OnnxValue> optionalValue(int index) {
    return index < inputs.size() ? inputs.get(index) : Optional.empty();
  }

  public Node input(int index) {
    return tensor(value(index));
  }

  public Node tensor(OnnxValue value) {
    if (value instanceof OnnxValue.Single single) {
      return single.node();
    }
    if (value instanceof OnnxValue.Nibbles nibbles) {
      throw unsupported("of " + nibbles.declared());
    }
    throw invalid("expects a tensor, but is given a sequence");
  }

  /** As {@link #input}, for an input that may also be a constant of 4-bit integers. */
  public Node quantized(int index) {
    return value(index) instanceof OnnxValue.Nibbles nibbles ? nibbles.node() : input(index);
  }

  public Optional<Node> optionalQuantized(int index) {
    return optionalValue(index).map(any -> quantized(index));
  }

  public List<Node> sequence(int index) {
    if (value(index) instanceof OnnxValue.Several several) {
      return several.nodes();
    }
    throw value(index) instanceof OnnxValue.Single
        ? invalid("expects a sequence, but is given a tensor")
        : unsupported("of a sequence whose length a loop decides");
  }

  /** Imports the graph in an attribute, and returns its outputs. */
  public List<OnnxValue> run(String attribute, List<OnnxValue> arguments) {
    return subgraphs.run(block(attribute, arguments.size()), arguments);
  }

  /** Returns the graph in an attribute, which must have so many inputs. */
  public OnnxGraph block(String attribute, int inputs) {
    OnnxGraph block =
        Optional.ofNullable(step.branches().get(attribute))
            .orElseThrow(() -> invalid("needs a graph as " + attribute));
    check(
        block.inputs().size() == inputs,
        "expects its " + attribute + " to have " + inputs + " inputs");
    return block;
  }

  public SubgraphImporter subgraphs() {
    return subgraphs;
  }

  public String name() {
    return step.name();
  }

  /** Returns an input that must have at least {@code leastRank} axes. */
  public Node input(int index, int leastRank) {
    Node input = input(index);
    check(
        input.type().rank() >= leastRank,
        "expects a rank of at least " + leastRank + ", but " + describe(input));
    return input;
  }

  public Node inputOfRank(int index, int rank) {
    Node input = input(index);
    check(input.type().rank() == rank, "expects rank " + rank + ", but " + describe(input));
    return input;
  }

  public Optional<Node> optionalInput(int index) {
    return optionalValue(index).map(this::tensor);
  }

  /** Returns all inputs of an operator that takes one or more. */
  public List<Node> inputs() {
    return IntStream.range(0, Math.max(inputs.size(), 1)).mapToObj(this::input).toList();
  }

  /** Returns the elements of an input, which may be expressions over the model's symbols. */
  List<Fraction> fractions(int index) {
    return known.elements(input(index)).orElseThrow(() -> notKnown(index));
  }

  /** As {@link #fractions}, for an input of integers. */
  public List<Dim> sizes(int index) {
    check(
        !input(index).type().element().isFloat(),
        "expects integers, but " + describe(input(index)));
    return fractions(index).stream().map(Fraction::numerator).toList();
  }

  /** Returns the one element of an input of integers. */
  public Dim size(int index) {
    checkSingle(index);
    return sizes(index).get(0);
  }

  /** Returns a list that early opsets give as an attribute, and later ones as an input. */
  public Optional<List<Dim>> sizes(String attribute, int index) {
    return integers(attribute)
        .map(values -> values.stream().map(Dim::of).toList())
        .or(() -> optionalInput(index).map(input -> sizes(index)));
  }

  /** Returns the value of an input that must not depend on any symbol. */
  public Tensor constant(int index) {
    return known.constant(input(index)).orElseThrow(() -> notKnown(index));
  }

  /** Returns the one element of such an input. */
  public double number(int index) {
    checkSingle(index);
    return constant(index).getDouble(0);
  }

  /** As {@link #sizes(String, int)}, for numbers that must not depend on any symbol. */
  public Optional<List<Long>> integers(String attribute, int index) {
    return sizes(attribute, index)
        .map(
            sizes -> {
              if (!sizes.stream().allMatch(Dim::isConstant)) {
                throw notKnown(index);
              }
              return sizes.stream().map(Dim::value).toList();
            });
  }

  /** Returns the distinct axes that the attribute {@code axes} or else an input gives. */
  public Optional<List<Integer>> axes(int index, int rank) {
    return integers("axes", index).map(axes -> axes(axes, rank));
  }

  public List<Integer> axes(List<Long> given, int rank) {
    List<Integer> axes = given.stream().map(axis -> axis(axis, rank)).toList();
    check(Set.copyOf(axes).size() == axes.size(), "is given an axis twice in " + given);
    return axes;
  }

  /** Returns the attribute {@code axis}, as an axis of the first input. */
  public int axis(int fallback) {
    return axis(integer("axis", fallback), quantized(0).type().rank());
  }

  /** Counts an axis from the start. */
  public int axis(long axis, int rank) {
    check(axis >= -rank && axis < rank, "is given axis " + axis + ", but the rank is " + rank);
    return (int) (axis < 0 ? axis + rank : axis);
  }

  /** Refuses a use that is fine once the given sizes are numbers. */
  public UnsupportedException needsFixed(String use, Collection<Dim> sizes) {
    if (sizes.stream().anyMatch(known::dependsOnData)) {
      return new UnsupportedException(
          unsupported(use).getMessage() + ", and that size depends on data");
    }
    String options =
        sizes.stream()
            .flatMap(size -> size.symbols().stream())
            .distinct()
            .map(symbol -> "--dim " + symbol + "=N")
            .collect(Collectors.joining(" "));
    return new UnsupportedException(unsupported(use).getMessage() + "; fix it with " + options);
  }

  /** Returns a clause such as "x is f32[n, 3]". */
  public static String describe(Node node) {
    return node + " is " + node.type();
  }

  public void checkSingle(int index) {
    Node input = input(index);
    check(input.type().elementCount().is(1), "expects one element, but " + describe(input));
  }

  /** Refuses a {@code use} that would be supported if an input were a constant. */
  public UnsupportedException notKnown(int index, String use) {
    return new UnsupportedException(
        unsupported(use).getMessage() + ": " + notKnown(index).getMessage());
  }

  private UnsupportedException notKnown(int index) {
    String value = Names.quote(step.inputs().get(index), '"');
    List<Node> ancestry = Walk.ancestry(List.of(input(index)), node -> false);
    List<String> unbound =
        ancestry.stream()
            .filter(node -> node.definition() instanceof Definition.Input)
            .map(Node::name)
            .toList();
    if (!unbound.isEmpty()) {
      return new UnsupportedException(
          "%s needs the value of %s when the model is compiled, but it depends on the input %s; bind that with %s"
              .formatted(
                  step.op(),
                  value,
                  String.join(" and ", unbound),
                  unbound.stream()
                      .map(name -> "--const " + name + "=F.npy")
                      .collect(Collectors.joining(" "))));
    }
    List<Dim> symbolic = ancestry.stream().flatMap(KnownValues::symbolicSizes).toList();
    return symbolic.isEmpty()
        ? unsupported("with an input " + value + " that is too large or too costly to fold")
        : needsFixed("with an input " + value + " that varies with a symbolic size", symbolic);
  }
}
