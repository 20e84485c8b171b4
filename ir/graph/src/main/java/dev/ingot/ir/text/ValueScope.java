package dev.ingot.ir.text;

import static dev.ingot.ir.text.LiteralReader.name;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.grammar.IrParser;
import dev.ingot.ir.type.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Resolves the names of values in one graph's text, and says why a name is not visible. */
final class ValueScope {
  private final SourceText source;
  private final Graph graph;

  /** Every name that the text defines, wherever it does so. */
  private final Set<String> defined = new HashSet<>();

  /** The names in the blocks that have ended. */
  private final Set<String> enclosed = new HashSet<>();

  ValueScope(SourceText source, Graph graph) {
    this.source = source;
    this.graph = graph;
  }

  /** Learns all names before any node is read, so that no made-up name takes one of them. */
  void declare(IrParser.GraphContext tree) {
    collectNames(tree.statement());
    tree.input().forEach(input -> defined.add(name(input.name())));
    graph.reserveNames(defined);
  }

  /** Notes that the values of a block, which has ended, are out of reach. */
  void close(Graph block) {
    block.nodes().forEach(node -> enclosed.add(node.name()));
  }

  Node lookUp(IrParser.NameContext reference) {
    String name = name(reference);
    if (!defined.contains(name)) {
      throw source.error(
          reference.start, reference.getText() + " is not defined" + Syntax.suggest(name, defined));
    }
    return graph
        .node(name)
        .orElseThrow(
            () ->
                source.error(
                    reference.start,
                    reference.getText()
                        + (enclosed.contains(name)
                            ? " is used outside its block, which must yield it"
                            : " is used before it is defined")));
  }

  /** A value is defined once in the whole text, even if two blocks could not see each other's. */
  private void collectNames(List<IrParser.StatementContext> statements) {
    for (IrParser.StatementContext statement : statements) {
      for (IrParser.NameContext target : targets(statement)) {
        if (!defined.add(name(target))) {
          throw source.error(target.start, Names.print(name(target)) + " is defined twice");
        }
      }
      IrParser.ControlContext control = statement.control();
      if (control != null) {
        (control.loop() != null ? List.of(control.loop().block()) : control.branch().block())
            .forEach(block -> collectNames(block.statement()));
      }
    }
  }

  private static List<IrParser.NameContext> targets(IrParser.StatementContext statement) {
    if (statement.check() != null) {
      return List.of();
    }
    if (statement.control() != null) {
      List<IrParser.NameContext> names = new ArrayList<>();
      statement.control().result().stream()
          .map(IrParser.ResultContext::name)
          .filter(Objects::nonNull)
          .forEach(names::add);
      IrParser.LoopContext loop = statement.control().loop();
      if (loop != null) {
        names.add(loop.name());
        loop.carried().forEach(carried -> names.add(carried.name()));
      }
      return names;
    }
    if (statement.init() != null) {
      return statement.init().assignment().stream().map(assignment -> assignment.target).toList();
    }
    return List.of(
        statement.parameter() != null
            ? statement.parameter().name()
            : statement.table() != null ? statement.table().name() : statement.assignment().target);
  }
}
