package dev.ingot.ir.text;

import static dev.ingot.ir.text.LiteralReader.name;

import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.text.grammar.IrLexer;
import dev.ingot.ir.text.grammar.IrParser;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/**
 * Reads the text IR into a verified graph. It opens no file that a parameter names.
 *
 * <pre>{@code
 * Graph graph = GraphParser.parse("graph g(x: f32[n]) -> (y) { y = relu(x) }");
 * }</pre>
 */
public final class GraphParser {
  private final SourceText source;
  private final Syntax syntax;
  private final LiteralReader values;
  private final Graph graph;

  /** Every name that the text defines, wherever it does so. */
  private final Set<String> defined = new HashSet<>();

  private GraphParser(SourceText source, Path folder, String name) {
    this.source = source;
    this.syntax = new Syntax(source);
    this.values = new LiteralReader(source, folder);
    this.graph = new Graph(name);
  }

  public static Graph parse(Path file) {
    return parse(SourceText.read(file), Objects.requireNonNullElse(file.getParent(), Path.of("")));
  }

  public static Graph parse(String text) {
    return parse(new SourceText("<text>", text), Path.of(""));
  }

  /** Parses a graph whose parameters' files are relative to {@code folder}. */
  public static Graph parse(SourceText source, Path folder) {
    IrParser.GraphContext tree = new Syntax(source).parser(IrLexer::new, IrParser::new).graph();
    return new GraphParser(source, folder, name(tree.name(0))).read(tree);
  }

  private Graph read(IrParser.GraphContext tree) {
    List<IrParser.StatementContext> statements = tree.statement();
    statements.stream()
        .flatMap(statement -> targets(statement).stream())
        .forEach(target -> defined.add(name(target)));
    tree.input().forEach(input -> defined.add(name(input.name())));
    graph.reserveNames(defined);

    if (tree.setting != null) {
      graph.setPrecision(precision(tree.setting, tree.precision));
    }
    tree.input().forEach(this::input);
    for (IrParser.StatementContext statement : statements) {
      if (statement.parameter() != null) {
        parameter(statement.parameter());
      } else if (statement.table() != null) {
        table(statement.table());
      } else if (statement.init() != null) {
        statement.init().assignment().forEach(assignment -> assignment(assignment, true));
      } else {
        assignment(statement.assignment(), false);
      }
    }
    for (IrParser.NameContext output : tree.outputs) {
      Node node = lookUp(output);
      if (graph.isOutput(node)) {
        throw source.error(output.start, node + " is listed twice as an output");
      }
      graph.addOutput(node);
    }
    Verifier.verify(graph);
    return graph;
  }

  private Precision precision(Token setting, Token value) {
    if (!setting.getText().equals("precision")) {
      throw source.error(setting, "expected { or precision");
    }
    return Precision.named(value.getText().replace("\"", ""))
        .orElseThrow(
            () -> source.error(value, "the precisions are " + List.of(Precision.values())));
  }

  private static List<IrParser.NameContext> targets(IrParser.StatementContext statement) {
    if (statement.init() != null) {
      return statement.init().assignment().stream().map(assignment -> assignment.target).toList();
    }
    return List.of(
        statement.parameter() != null
            ? statement.parameter().name()
            : statement.table() != null ? statement.table().name() : statement.assignment().target);
  }

  private void input(IrParser.InputContext input) {
    TensorType type = values.type(input.type());
    if (type.isRagged() && (type.rank() != 2 || type.size(0).equals(Dim.RAGGED))) {
      throw source.error(input.type().start, "only the second of two axes may be *");
    }
    if (type.isRagged() && type.element() != ElementType.U64) {
      throw source.error(input.type().start, "only keys, which are u64, may have a * axis");
    }
    define(input.name(), Node.input(type), "input", Site.DEFAULT);
  }

  private void parameter(IrParser.ParameterContext parameter) {
    TensorType type = values.type(parameter.type());
    if (!type.isStatic()) {
      throw source.error(parameter.type().start, "a parameter's sizes must be numbers");
    }
    Node node =
        Node.parameter(type, values.initializer(parameter, type), parameter.trainable != null);
    define(parameter.name(), node, "param", new Site(device(parameter.device()), false));
  }

  private void table(IrParser.TableContext table) {
    TensorType row = values.type(table.type());
    if (row.element() != ElementType.F32 || row.rank() != 1 || !row.isStatic()) {
      throw source.error(table.type().start, "a table's type is that of one row, such as f32[8]");
    }
    define(table.name(), Node.table(row.size(0).value()), "table", Site.DEFAULT);
  }

  private void define(IrParser.NameContext target, Node node, String kind, Site site) {
    Origin origin =
        Origin.of(new Source(name(target), name(target), kind, source.place(target.start)));
    syntax.at(target.start, () -> graph.add(name(target), name(target), node, site, origin));
  }

  private void assignment(IrParser.AssignmentContext assignment, boolean once) {
    String name = name(assignment.target);
    String label = assignment.label == null ? name : name(assignment.label);
    Site site = new Site(device(assignment.device()), once);
    Node node = expression(assignment.expression(), new Statement(name, site));
    Origin origin = origin(label, name, node, assignment.expression().start);
    syntax.at(assignment.start, () -> graph.add(name, label, node, site, origin));
  }

  /** What the calls nested in one assignment share. */
  private record Statement(String target, Site site) {}

  private Origin origin(String label, String name, Node node, Token start) {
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
      return lookUp(primary.name());
    }
    Arguments head = arguments(primary.start, primary.arguments(), statement);
    if (head.running() >= 0) {
      throw source.error(primary.start, "_ is the value so far, which only a post-op has");
    }
    Node node = syntax.at(primary.start, () -> Node.call(head.call(), head.operands()));
    for (IrParser.PostOpContext postOp : expression.postOp()) {
      Arguments step = arguments(postOp.start, postOp.arguments(), statement);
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
  private record Arguments(OpCall call, List<Node> operands, int running) {}

  private Arguments arguments(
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
    return new Arguments(call, operands, running);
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

  private Node lookUp(IrParser.NameContext reference) {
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
                    reference.start, reference.getText() + " is used before it is defined"));
  }

  private Optional<Device> device(IrParser.@Nullable DeviceContext device) {
    if (device == null) {
      return Optional.empty();
    }
    return Optional.of(
        Device.named(device.getText().substring(1))
            .orElseThrow(() -> source.error(device.start, "a device is @host, @cuda:N or @disk")));
  }
}
