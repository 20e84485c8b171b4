package dev.ingot.ir.text;

import static dev.ingot.ir.text.LiteralReader.name;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.text.grammar.IrParser;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Reads the expressions of the text IR: literals, names, and calls with their post-ops. */
final class ExpressionReader {
  private final SourceText source;
  private final Syntax syntax;
  private final LiteralReader values;
  private final ValueScope scope;
  private final Graph graph;

  ExpressionReader(SourceText source, LiteralReader values, ValueScope scope, Graph graph) {
    this.source = source;
    this.syntax = new Syntax(source);
    this.values = values;
    this.scope = scope;
    this.graph = graph;
  }

  /**
   * Reads the value of {@code target}. It adds the nested calls to the graph, but not the
   * outermost.
   */
  Node assigned(IrParser.ExpressionContext expression, String target, Site site) {
    return expression(expression, new Statement(target, site));
  }

  /** Reads an operand of a branch, a loop or a yield. A call is named after {@code stem}. */
  Node operand(IrParser.ExpressionContext expression, String stem) {
    return nested(expression, new Statement(stem, Site.DEFAULT));
  }

  /** What the calls nested in one assignment share. */
  private record Statement(String target, Site site) {}

  Origin origin(String label, String name, Node node, Token start) {
    String op =
        graph.contains(node)
            ? "identity"
            : node.computation().map(c -> c.head().op().mnemonic()).orElse("identity");
    return Origin.of(new Source(label, name, op, source.place(start)));
  }

  private Node expression(IrParser.ExpressionContext expression, Statement statement) {
    IrParser.PrimaryContext primary = expression.primary();
    if (primary.arguments() == null && !expression.postOp().isEmpty()) {
      throw source.error(primary.start, "|> follows a call, as in conv(x, w) |> relu");
    }
    if (primary.number() != null) {
      return Node.literal(syntax.real(primary.start, primary.getText()));
    }
    if (primary.name() != null) {
      return scope.lookUp(primary.name());
    }
    WrittenCall head = arguments(primary.start, primary.arguments(), statement);
    if (head.running() >= 0) {
      throw source.error(primary.start, "_ is the value so far, which only a post-op has");
    }
    Node node = syntax.at(primary.start, () -> Node.call(head.call(), head.operands()));
    for (IrParser.PostOpContext postOp : expression.postOp()) {
      WrittenCall step = arguments(postOp.start, postOp.arguments(), statement);
      if (step.running() < 0 && !step.operands().isEmpty()) {
        throw source.error(
            postOp.start, "mark the place of the value so far with _, as in add(_, x)");
      }
      Node before = node;
      node =
          syntax.at(
              postOp.start,
              () -> before.then(step.call(), Math.max(step.running(), 0), step.operands()));
    }
    return node;
  }

  /** A call as written. {@code running} is the place of {@code _} among the operands, or -1. */
  private record WrittenCall(OpCall call, List<Node> operands, int running) {}

  private WrittenCall arguments(
      Token mnemonic, IrParser.@Nullable ArgumentsContext arguments, Statement statement) {
    OpCall call = OpCall.of(syntax.op(mnemonic));
    Set<String> attributes = new HashSet<>();
    List<Node> operands = new ArrayList<>();
    int running = -1;
    for (var argument :
        arguments == null ? List.<IrParser.ArgumentContext>of() : arguments.argument()) {
      if (argument.attribute() != null) {
        String key = argument.start.getText();
        if (!attributes.add(key)) {
          throw source.error(argument.start, key + " is given twice");
        }
        OpCall before = call;
        call =
            syntax.at(
                argument.start, () -> before.with(key, values.value(argument.attribute().value())));
      } else if (argument.expression() != null) {
        operands.add(nested(argument.expression(), statement));
      } else if (running < 0) {
        running = operands.size();
      } else {
        throw source.error(argument.start, "a post-op reads the value so far once");
      }
    }
    return new WrittenCall(call, operands, running);
  }

  /**
   * Reads an operand. A nested call becomes a node of its own, named after the statement's value.
   */
  private Node nested(IrParser.ExpressionContext expression, Statement statement) {
    Node node = expression(expression, statement);
    if (node.isLiteral() || graph.contains(node)) {
      return node;
    }
    String name = graph.freshName(statement.target() + "." + expression.start.getText());
    return graph.add(
        name, name, node, statement.site(), origin(name, name, node, expression.start));
  }
}
