package dev.ingot.ir.graph;

import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/** Checks and rewrites the graphs that {@link Control} nodes own. */
public final class Subgraphs {
  private Subgraphs() {}

  /**
   * Returns {@code graph} with a pass applied to each subgraph of its own nodes. A constant that a
   * subgraph captures first moves into it, where rules can see it, and what the pass leaves unread
   * is captured no longer.
   *
   * @param pass is given a subgraph and the symbols that it takes from around it
   */
  public static Graph rewrite(Graph graph, BiFunction<Graph, Set<String>, Graph> pass) {
    if (!graph.hasSubgraphs()) {
      return graph;
    }
    Graph names = new Graph(graph.name());
    names.reserveNames(graph);
    Graph rewritten =
        graph.rebuild(
            (node, operands) ->
                node.definition() instanceof Control control
                    ? rewrite(graph, node, control, operands, names, pass)
                    : node.copyOver(operands));
    rewritten.removeUnused();
    return rewritten;
  }

  private static Node rewrite(
      Graph graph,
      Node node,
      Control control,
      List<Node> operands,
      Graph names,
      BiFunction<Graph, Set<String>, Graph> pass) {
    List<Node> kept = new ArrayList<>(operands.subList(0, control.ownOperands()));
    List<Graph> subgraphs = new ArrayList<>();
    for (Graph subgraph : control.subgraphs()) {
      Map<String, Node> captured = new HashMap<>();
      Map<Node, Node> constants = new HashMap<>();
      for (int i = 0; i < control.standIns(subgraph).size(); i++) {
        Node standIn = control.standIns(subgraph).get(i);
        Node value = control.captured(subgraph, node.operands()).get(i);
        captured.put(standIn.name(), control.captured(subgraph, operands).get(i));
        if (value.isConstant()) {
          constants.put(standIn, value);
        }
      }
      Graph passed = pass.apply(withConstants(graph, subgraph, constants, names), node.symbols());
      names.reserveNames(passed.allNodes().stream().map(Node::name).toList());
      Graph trimmed =
          withoutInputs(
              passed,
              input ->
                  captured.containsKey(input.name())
                      && passed.uses(input).isEmpty()
                      && !passed.isOutput(input));
      control.standIns(trimmed).forEach(standIn -> kept.add(captured.get(standIn.name())));
      subgraphs.add(trimmed);
    }
    return Node.control(control.withSubgraphs(subgraphs), kept);
  }

  /** A constant keeps its name, unless something else reads it too. */
  private static Graph withConstants(
      Graph outer, Graph subgraph, Map<Node, Node> constants, Graph names) {
    Graph copy = new Graph(subgraph.name());
    Map<Node, Node> copies = new HashMap<>();
    for (Node node : subgraph.nodes()) {
      Node constant = constants.get(node);
      if (constant == null) {
        copies.put(node, copy.addLike(node, node.operands().stream().map(copies::get).toList()));
        continue;
      }
      boolean moves =
          !constant.isLiteral()
              && constant.name().equals(node.name())
              && outer.uses(constant).size() == 1
              && !outer.isOutput(constant);
      String name = moves ? node.name() : names.freshName(node.name());
      Node made = constant.copyOver(List.of());
      boolean needsName = !made.isLiteral() || subgraph.isOutput(node);
      copies.put(
          node, needsName ? copy.add(name, name, made, Site.DEFAULT, constant.origin()) : made);
    }
    subgraph
        .outputs()
        .forEach(output -> copy.addOutput(Objects.requireNonNull(copies.get(output))));
    subgraph.checks().forEach(copy::addCheck);
    copy.reserveNames(names);
    return copy;
  }

  private static Graph withoutInputs(Graph graph, Predicate<Node> unwanted) {
    return Pruning.toInputs(graph, graph.inputs().stream().filter(unwanted.negate()).toList());
  }

  /** As {@link Graph#rebuild}, in subgraphs too. Branches and loops themselves stay as they are. */
  static Graph rebuild(Graph graph, BiFunction<Node, List<Node>, Node> remake) {
    return graph.rebuild(
        (node, operands) ->
            node.definition() instanceof Control control
                ? Node.control(
                    control.withSubgraphs(
                        control.subgraphs().stream().map(inner -> rebuild(inner, remake)).toList()),
                    operands)
                : remake.apply(node, operands));
  }

  static List<Node> allNodes(Graph graph) {
    List<Node> all = new ArrayList<>();
    for (Node node : graph.nodes()) {
      all.add(node);
      for (Graph subgraph : node.subgraphs()) {
        List<Node> inner = subgraph.allNodes();
        // These only stand for values that are listed already.
        inner.removeAll(Set.copyOf(node.control().orElseThrow().standIns(subgraph)));
        all.addAll(inner);
      }
    }
    return all;
  }

  /** Returns the symbols that a subgraph mentions, but whose values none of its nodes defines. */
  static Set<String> outerSymbols(Graph subgraph) {
    Set<String> symbols = new LinkedHashSet<>();
    subgraph.nodes().forEach(node -> symbols.addAll(node.symbols()));
    subgraph.checks().forEach(check -> symbols.addAll(check.symbols()));
    symbols.removeAll(subgraph.definedSymbols());
    return symbols;
  }

  /** Checks that a node of this definition can have these operands. */
  static void check(Control control, List<Node> operands) {
    control.check(operands);
    for (Graph subgraph : control.subgraphs()) {
      List<Node> captured = control.captured(subgraph, operands);
      for (int i = 0; i < captured.size(); i++) {
        checkType(captured.get(i), control.standIns(subgraph).get(i).type());
      }
    }
    control.definedSymbols();
  }

  static void checkCondition(Control control, Node condition) {
    if (!condition.type().equals(TensorType.of(ElementType.BOOL))) {
      throw new TypeException(
          "%s expects a condition of the type bool[], but %s is %s"
              .formatted(control.mnemonic(), condition, condition.type()));
    }
  }

  static void checkType(Node operand, TensorType expected) {
    if (operand.type().isRagged()) {
      throw new TypeException(
          "a branch or a loop cannot read " + operand + ", which has rows of varying length");
    }
    if (!operand.type().equals(expected)) {
      throw new TypeException(
          "expected " + expected + ", but " + operand + " is " + operand.type());
    }
  }
}
