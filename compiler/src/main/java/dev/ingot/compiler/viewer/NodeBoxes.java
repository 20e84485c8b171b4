package dev.ingot.compiler.viewer;

import dev.ingot.compiler.viewer.Page.BoxOperand;
import dev.ingot.compiler.viewer.Page.PageBox;
import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.text.Printer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Makes a box of each node of a stage, but for constants.
 *
 * <p>A subgraph is drawn in place, and its boxes are tagged with its role. They read what it
 * captures directly. A loop's box leads to its counter and carried values, and each result of a
 * branch or a loop reads what is yielded for it.
 */
final class NodeBoxes {
  private final Graph model;
  private final Symbols symbols;
  private final Function<List<Source>, List<Integer>> sourceIndices;
  private final Map<Node, Integer> indices = new HashMap<>();
  private final List<PageBox> boxes = new ArrayList<>();

  /** For the stand-ins of subgraphs, the values that they capture. */
  private final Map<Node, Node> captured = new HashMap<>();

  private NodeBoxes(
      Graph model, Symbols symbols, Function<List<Source>, List<Integer>> sourceIndices) {
    this.model = model;
    this.symbols = symbols;
    this.sourceIndices = sourceIndices;
  }

  static List<PageBox> of(
      Graph graph, Symbols symbols, Function<List<Source>, List<Integer>> sourceIndices) {
    NodeBoxes drawing = new NodeBoxes(graph, symbols, sourceIndices);
    drawing.addNodes(graph, List.of());
    return drawing.boxes;
  }

  /** Takes the roles of the subgraphs around {@code graph}'s nodes, outermost first. */
  private void addNodes(Graph graph, List<String> roles) {
    for (Node node : graph.nodes()) {
      if (node.definition() instanceof Control control) {
        add(graph, node, node.operands().subList(0, control.ownOperands()), Face.ops(node), roles);
        control.subgraphs().forEach(subgraph -> addSubgraph(node, control, subgraph, roles));
      } else if (node.definition() instanceof Definition.Result result) {
        Node owner = node.operand(0);
        List<Node> yielded = yielded(owner.control().orElseThrow(), result.index());
        add(graph, node, Lists.concat(List.of(owner), yielded), Face.ops(node), roles);
      } else if (!indices.containsKey(node)
          && !captured.containsKey(node)
          && (model.isOutput(node) || !node.isConstant())) {
        add(graph, node, node.operands(), Face.ops(node), roles);
      }
    }
  }

  private void addSubgraph(Node owner, Control control, Graph subgraph, List<String> outer) {
    List<Node> values = control.captured(subgraph, owner.operands());
    for (int i = 0; i < values.size(); i++) {
      captured.put(control.standIns(subgraph).get(i), resolve(values.get(i)));
    }
    String role =
        control instanceof WhileLoop
            ? "body"
            : control.subgraphs().indexOf(subgraph) == 0 ? "then" : "else";
    List<String> roles = Lists.concat(outer, List.of(role));
    if (control instanceof WhileLoop loop) {
      add(subgraph, loop.counter(), List.of(owner), List.of("counter"), roles);
      loop.carried()
          .forEach(value -> add(subgraph, value, List.of(owner), List.of("carried"), roles));
    }
    addNodes(subgraph, roles);
  }

  private static List<Node> yielded(Control control, int result) {
    return control.subgraphs().stream()
        .map(Graph::outputs)
        .map(outputs -> outputs.get(outputs.size() - control.results().size() + result))
        .toList();
  }

  private void add(Graph graph, Node node, List<Node> reads, List<String> ops, List<String> roles) {
    boolean output = model.isOutput(node);
    boolean isControl = node.control().isPresent();
    String type = isControl ? "" : symbols.abbreviate(node.type());
    indices.put(node, boxes.size());
    boxes.add(
        new PageBox(
            node.label(),
            node.name(),
            values(graph, node),
            ops,
            isControl ? "" : node.type().toString(),
            node.site().device().map(Object::toString).orElse(""),
            node.isWork(),
            node.site().once(),
            output,
            statement(node, reads),
            reads.stream().map(this::resolve).map(this::operand).toList(),
            sourceIndices.apply(node.origin().sources()),
            Face.of(node, ops, roles, output, type),
            null));
  }

  private static String statement(Node node, List<Node> reads) {
    if (node.definition() instanceof Definition.Input) {
      return reads.isEmpty() ? "" : Printer.expression(reads.get(0));
    }
    if (node.control().isPresent()) {
      return Printer.expression(node);
    }
    return node.computation().isPresent() || !reads.isEmpty() ? Printer.statement(node) : "";
  }

  private Node resolve(Node value) {
    return captured.getOrDefault(value, value);
  }

  private BoxOperand operand(Node value) {
    String type = value.control().isPresent() ? "" : symbols.abbreviate(value.type());
    return new BoxOperand(value.name(), type, indices.getOrDefault(value, BoxOperand.CONSTANT));
  }

  /**
   * Before placement, a value and its copies on other devices were one, under any of their names.
   */
  private static List<String> values(Graph graph, Node node) {
    Stream<Node> copies =
        node.is(Placement.SYNC)
            ? Stream.of(node.operand(0))
            : graph.users(node).stream().filter(user -> user.is(Placement.SYNC));
    return Stream.concat(Stream.of(node), copies).map(Node::name).toList();
  }
}
