package dev.ingot.ir.graph;

import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Computes values with the ops' reference arithmetic, which shares nothing with the runtime. It
 * folds constants and is the oracle for rewrites and for compiled code.
 *
 * <pre>{@code
 * Tensor y = Evaluator.run(graph, Map.of("x", x)).get("y");
 * }</pre>
 */
public final class Evaluator {
  /** A call on certain nodes. A kernel has the same one before and after it takes a post-op. */
  private record CallKey(OpCall call, List<Node> operands) {}

  private final Map<CallKey, Tensor> heads = new HashMap<>();
  private final Map<String, Dim> symbols;
  private final Map<Node, Tensor> values;
  private final Map<Node, List<Tensor>> results = new HashMap<>();

  /** Starts from sizes for the symbols, and from the values of any nodes that are {@code given}. */
  public Evaluator(Map<String, Dim> symbols, Map<Node, Tensor> given) {
    this.symbols = new HashMap<>(symbols);
    this.values = new HashMap<>(given);
  }

  /** Returns the outputs of a graph by name, in order. */
  public static Map<String, Tensor> run(Graph graph, Map<String, Tensor> inputs) {
    Map<String, Dim> symbols = new Bindings(Map.of(), Map.of(), inputs).resolve(graph);
    Map<Node, Tensor> given = new HashMap<>();
    inputs.forEach(
        (name, tensor) -> {
          Node input = graph.node(name).orElseThrow();
          given.put(input, tensor.cast(input.type().element()));
        });
    List<Tensor> results = new Evaluator(symbols, given).outputsOf(graph);
    Map<String, Tensor> outputs = new LinkedHashMap<>();
    graph.outputs().forEach(output -> outputs.put(output.name(), results.get(outputs.size())));
    return outputs;
  }

  List<Tensor> outputsOf(Graph graph) {
    graph.ancestry(graph.roots()).forEach(this::valueOf);
    graph.checks().stream()
        .filter(check -> symbols.keySet().containsAll(check.symbols()))
        .forEach(this::check);
    return graph.outputs().stream().map(this::valueOf).toList();
  }

  /** Returns the value of a node that depends on no input and no symbol. */
  public static Tensor constant(Node node) {
    return new Evaluator(Map.of(), Map.of()).valueOf(node);
  }

  /**
   * Computes a node, which may be detached, and remembers every value on the way. The definers of
   * its symbols must have been computed.
   */
  public Tensor valueOf(Node node) {
    Walk.ancestry(List.of(node), values::containsKey).forEach(next -> learn(next, compute(next)));
    return Objects.requireNonNull(values.get(node));
  }

  private void learn(Node node, Tensor value) {
    values.put(node, value);
    if (node.definition() instanceof Control control) {
      symbols.putAll(
          ControlEvaluation.sizesIn(control.results(), resultsOf(node), node.definedSymbols()));
      return;
    }
    for (String symbol : node.definedSymbols()) {
      symbols.put(symbol, Dim.of(DataDependent.checkedSize(value.getLong(0), node.place())));
    }
  }

  private List<Tensor> resultsOf(Node control) {
    return Objects.requireNonNull(results.get(control));
  }

  private Tensor compute(Node node) {
    if (node.definition() instanceof Definition.Input || node.isTable()) {
      throw new IngotException("no value is given for " + node);
    }
    if (node.definition() instanceof Control control) {
      List<Tensor> operands = node.operands().stream().map(values::get).toList();
      results.put(node, new ControlEvaluation(symbols).results(control, operands));
      return Tensor.zeros(node.type().element(), node.type().sizes());
    }
    if (node.definition() instanceof Definition.Result result) {
      return resultsOf(node.operand(0)).get(result.index());
    }
    if (!(node.definition() instanceof Computation computation)) {
      return node.load();
    }
    try {
      // Of fixed sizes, inference has proved everything.
      if (!symbols.isEmpty()) {
        node.requirements().forEach(this::check);
      }
      List<Tensor> operands = node.operands().stream().map(values::get).toList();
      CallKey head =
          new CallKey(
              computation.head(), List.copyOf(node.operands().subList(0, computation.arity())));
      return computation
          .substitute(symbols)
          .apply(
              operands,
              (call, arguments) -> heads.computeIfAbsent(head, any -> call.evaluate(arguments)),
              (postOp, arguments) -> postOp.call().evaluate(arguments));
    } catch (IngotException e) {
      throw new IngotException(node.place() + ": " + e.getMessage(), e);
    }
  }

  /**
   * Refuses what generated code would, such as a symbol that is 1 where it should have broadcast.
   */
  private void check(Requirement requirement) {
    long left = requirement.left().substitute(symbols).value();
    long right = requirement.right().substitute(symbols).value();
    if (requirement.relation() == Requirement.Relation.EQUAL ? left != right : left < right) {
      throw new IngotException(requirement.message());
    }
  }
}
