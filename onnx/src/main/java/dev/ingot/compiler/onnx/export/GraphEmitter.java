package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.model.RequireNodes;
import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.IfElse;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Writes a graph, with its branches and loops as ONNX's {@code If} and {@code Loop}. */
final class GraphEmitter {
  private static final int INPUT = 11;
  private static final int OUTPUT = 12;
  private static final TensorType CONDITION = TensorType.of(ElementType.BOOL);

  private final Graph graph;
  private final Fields fields;
  private final Body body;

  private GraphEmitter(Graph graph, Fields fields, Body body) {
    this.graph = graph;
    this.fields = fields.text(2, graph.name());
    this.body = body;
  }

  /** Encodes a graph in which each computed node is one plain call. */
  static Fields emit(Graph graph) {
    Fields fields = new Fields();
    GraphEmitter emitter = new GraphEmitter(graph, fields, new Body(graph, fields));
    graph.inputs().forEach(emitter::input);
    emitter.nodes();
    for (Node output : graph.outputs()) {
      fields.message(OUTPUT, declaration(emitter.body.name(output), output.type()));
    }
    return fields;
  }

  private void input(Node input) {
    if (input.type().isRagged()) {
      throw new UnsupportedException(input.place() + ": ONNX has no rows of varying length");
    }
    fields.message(INPUT, declaration(input.name(), input.type()));
    body.showsSizes(input.name(), input.type());
  }

  private void nodes() {
    for (Node node : graph.nodes()) {
      body.workFor(node);
      if (node.computation().isPresent() && !CompressedEmitter.isAbsorbed(graph, node)) {
        new CallEmitter(body, node).operator().write(node.name(), node.label());
      } else if (node.definition() instanceof Control control) {
        control(node, control);
      }
    }
    Set<Requirement> written = new HashSet<>();
    for (Requirement requirement : graph.requirements()) {
      if (written.add(requirement.bare())) {
        require(requirement, RequireNodes.name(written.size(), requirement));
      }
    }
  }

  /**
   * The graph is right only for sizes that meet its requirements, and ONNX's operators would clamp
   * or broadcast others. A gather out of range fails the call instead.
   */
  private void require(Requirement requirement, String name) {
    String holds = body.fresh("holds");
    body.operator(
            RequireNodes.operator(requirement.relation()),
            body.size(requirement.left()),
            body.size(requirement.right()))
        .write(holds, name);
    String violated =
        body.operator("Cast", body.apply("Not", holds))
            .with("to", Fields.code(ElementType.I64))
            .result();
    body.operator("Gather", body.integers(List.of(0)), violated)
        .write(body.fresh("checked"), "check of " + name);
  }

  private void control(Node node, Control control) {
    List<String> operands = node.operands().stream().map(body::name).toList();
    Body.PendingNode operator =
        control instanceof WhileLoop loop
            ? loop(loop, operands)
            : branch((IfElse) control, operands);
    List<String> results = new ArrayList<>();
    control.results().forEach(any -> results.add(body.fresh("unused")));
    for (Node result : graph.users(node)) {
      results.set(((Definition.Result) result.definition()).index(), result.name());
    }
    operator.write(results, node.label());
    for (int i = 0; i < results.size(); i++) {
      body.showsSizes(results.get(i), control.results().get(i));
    }
  }

  private Body.PendingNode branch(IfElse choice, List<String> operands) {
    return body.operator("If", operands.get(0))
        .withGraph("then_branch", nested(choice, choice.whenTrue(), operands).finish())
        .withGraph("else_branch", nested(choice, choice.whenFalse(), operands).finish());
  }

  private Body.PendingNode loop(WhileLoop loop, List<String> operands) {
    List<String> inputs = new ArrayList<>();
    inputs.add(
        loop.header().limit().map(limit -> body.apply("Squeeze", body.size(limit))).orElse(""));
    inputs.add(loop.header().conditional() ? operands.get(0) : "");
    inputs.addAll(loop.initial(operands));
    GraphEmitter inner = nested(loop, loop.body(), operands);
    String condition = body.fresh("condition");
    inner.input(loop.counter());
    inner.fields.message(INPUT, declaration(condition, CONDITION));
    loop.carried().forEach(inner::input);
    if (!loop.header().conditional()) {
      inner.yieldValue(condition, CONDITION);
    }
    return body.operator("Loop", inputs).withGraph("body", inner.finish());
  }

  /** ONNX's subgraphs read the values around them by name. */
  private GraphEmitter nested(Control owner, Graph subgraph, List<String> operands) {
    Fields inner = new Fields();
    Body nested = body.nested(subgraph, inner);
    List<String> captured = owner.captured(subgraph, operands);
    for (int i = 0; i < captured.size(); i++) {
      nested.alias(owner.standIns(subgraph).get(i), captured.get(i));
    }
    return new GraphEmitter(subgraph, inner, nested);
  }

  private Fields finish() {
    nodes();
    graph.outputs().forEach(output -> yieldValue(body.name(output), output.type()));
    return fields;
  }

  /** A subgraph's output must be the result of one of its own nodes. */
  private void yieldValue(String value, TensorType type) {
    fields.message(OUTPUT, declaration(body.apply("Identity", value), type));
  }

  private static Fields declaration(String name, TensorType type) {
    Fields shape = new Fields();
    for (Dim size : type.shape()) {
      shape.message(
          1,
          size.isConstant()
              ? new Fields().integer(1, size.value())
              : new Fields().text(2, size.symbolName().orElseGet(size::toString)));
    }
    Fields tensor = new Fields().integer(1, Fields.code(type.element())).message(2, shape);
    return new Fields().text(1, name).message(2, new Fields().message(1, tensor));
  }
}
