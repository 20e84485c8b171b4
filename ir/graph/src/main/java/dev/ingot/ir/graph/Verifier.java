package dev.ingot.ir.graph;

import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.IngotException;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Checks what holds for the graph at every stage. */
public final class Verifier {
  private final Graph graph;

  /** The symbols that a call reads off the shape of an input, or has defined so far. */
  private final Set<String> symbols;

  private Verifier(Graph graph, Set<String> outer) {
    this.graph = graph;
    this.symbols =
        graph.inputs().stream()
            .flatMap(input -> input.type().shape().stream())
            .flatMap(size -> size.symbolName().stream())
            .collect(Collectors.toCollection(HashSet::new));
    symbols.addAll(outer);
  }

  /** Throws an {@link IngotException} that names the first faulty node, if there is one. */
  public static void verify(Graph graph) {
    verify(graph, Set.of());
  }

  /** As the other {@code verify}, for a subgraph that sees the {@code outer} symbols. */
  public static void verify(Graph graph, Set<String> outer) {
    Verifier verifier = new Verifier(graph, outer);
    for (Node node : graph.nodes()) {
      try {
        verifier.checkEdges(node);
        node.control().ifPresent(verifier::checkSubgraphs);
        verifier.checkType(node);
        checkSite(node);
      } catch (TypeException e) {
        throw new IngotException(node.place() + ": " + e.getMessage(), e);
      }
    }
    for (Requirement check : graph.checks()) {
      if (!verifier.symbols.containsAll(check.symbols())) {
        throw new IngotException("a symbol has no value in the check of " + check.message());
      }
    }
    // Before a graph has its syncs, a device is only a wish.
    if (graph.nodes().stream().anyMatch(node -> node.is(Placement.SYNC))) {
      verifyPlacement(graph);
    }
  }

  /** Checks that only a sync reads a value of another device, and that outputs are on the host. */
  public static void verifyPlacement(Graph graph) {
    for (Node node : graph.nodes()) {
      Device device = node.site().deviceOrHost();
      for (Node operand : node.operands()) {
        Device home = operand.site().deviceOrHost();
        if (!home.equals(device) && !operand.isLiteral() && !node.is(Placement.SYNC)) {
          throw new IngotException(
              "%s: %s runs on %s, but reads %s, which is on %s: a sync must bring it over"
                  .formatted(node.place(), node, device, operand, home));
        }
      }
      if (graph.isOutput(node) && !(device instanceof Device.Host)) {
        throw new IngotException(
            "%s: the output %s is on %s: a sync must bring it to the host"
                .formatted(node.place(), node, device));
      }
    }
  }

  private void checkSubgraphs(Control control) {
    if (control instanceof WhileLoop loop) {
      for (String symbol : loop.carriedSymbols()) {
        check(
            !symbols.contains(symbol),
            () ->
                "a carried size that changes needs a new symbol, but "
                    + Names.print(symbol)
                    + " has a value already");
      }
    }
    control.subgraphs().forEach(subgraph -> verify(subgraph, symbols));
  }

  private void checkEdges(Node node) {
    check(
        node.isLiteral() || graph.node(node.name()).orElse(null) == node,
        () -> node + " lost its name");
    Set<Graph.Use> edges = graph.structure().incomingEdgesOf(node);
    check(edges.size() == node.operands().size(), () -> node + " has an operand without an edge");
    for (Graph.Use edge : edges) {
      Node source = graph.structure().getEdgeSource(edge);
      check(
          node.operand(edge.operand()) == source, () -> node + " has a stray edge from " + source);
    }
  }

  private void checkType(Node node) {
    check(
        node.withOperands(node.operands()).type().equals(node.type()),
        () -> "the operands of " + node + " no longer give " + node.type());
    check(
        !graph.isOutput(node) || !node.type().isRagged(),
        () -> node + " has rows of varying length, so it cannot be an output");
    for (String symbol : node.symbols()) {
      check(
          symbols.contains(symbol),
          () ->
              "the symbol "
                  + Names.print(symbol)
                  + " is not the size of any input's axis, and no define_size before gives it a value");
    }
    for (String symbol : node.definedSymbols()) {
      check(
          symbols.add(symbol),
          () -> "the symbol " + Names.print(symbol) + " is already the size of an input's axis");
    }
  }

  private static void checkSite(Node node) {
    for (Node operand : node.operands()) {
      boolean knownAtLoad =
          operand.site().once()
              || operand.isLiteral()
              || operand.definition() instanceof Definition.Parameter;
      check(
          knownAtLoad || !node.site().once(),
          () -> node + " is computed once, in init, but " + operand + " is not known then");
    }
  }

  private static void check(boolean holds, Supplier<String> fault) {
    if (!holds) {
      throw new TypeException(fault.get());
    }
  }
}
