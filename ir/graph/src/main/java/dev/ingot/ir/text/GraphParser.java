package dev.ingot.ir.text;

import static dev.ingot.ir.text.LiteralReader.name;

import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.IfElse;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.graph.SubgraphBuilder;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.text.grammar.IrLexer;
import dev.ingot.ir.text.grammar.IrParser;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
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
  private final ValueScope scope;
  private final ExpressionReader expressions;

  private GraphParser(SourceText source, Path folder, String name) {
    this.source = source;
    this.syntax = new Syntax(source);
    this.values = new LiteralReader(source, folder);
    this.graph = new Graph(name);
    this.scope = new ValueScope(source, graph);
    this.expressions = new ExpressionReader(source, values, scope, graph);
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
    scope.declare(tree);
    if (tree.setting != null) {
      graph.setPrecision(precision(tree.setting, tree.precision));
    }
    tree.input().forEach(this::input);
    statements.forEach(this::statement);
    checks(statements).forEach(graph::addCheck);
    for (IrParser.NameContext output : tree.outputs) {
      Node node = scope.lookUp(output);
      if (graph.isOutput(node)) {
        throw source.error(output.start, node + " is listed twice as an output");
      }
      graph.addOutput(node);
    }
    Verifier.verify(graph);
    return graph;
  }

  private void statement(IrParser.StatementContext statement) {
    if (statement.parameter() != null) {
      parameter(statement.parameter());
    } else if (statement.table() != null) {
      table(statement.table());
    } else if (statement.init() != null) {
      statement.init().assignment().forEach(assignment -> assignment(assignment, true));
    } else if (statement.control() != null) {
      control(statement.control());
    } else if (statement.assignment() != null) {
      assignment(statement.assignment(), false);
    }
  }

  private List<Requirement> checks(List<IrParser.StatementContext> statements) {
    return statements.stream()
        .map(IrParser.StatementContext::check)
        .filter(Objects::nonNull)
        .map(
            check ->
                new Requirement(
                    values.size(check.size(0)),
                    check.relation.getText().equals("==")
                        ? Requirement.Relation.EQUAL
                        : Requirement.Relation.AT_LEAST,
                    values.size(check.size(1)),
                    Names.unquote(check.STRING().getText())))
        .toList();
  }

  private void control(IrParser.ControlContext control) {
    List<TensorType> types =
        control.result().stream().map(result -> values.type(result.type())).toList();
    String stem =
        control.result().stream()
            .map(IrParser.ResultContext::name)
            .filter(Objects::nonNull)
            .map(LiteralReader::name)
            .findFirst()
            .orElse("unused");
    Token keyword = control.loop() != null ? control.loop().start : control.branch().start;
    String name = graph.freshName(stem + "." + keyword.getText());
    String label = control.label == null ? name : name(control.label);
    Node node =
        syntax.at(
            keyword,
            () ->
                control.loop() != null
                    ? loop(control.loop(), name, types)
                    : branch(control.branch(), name, types));
    Origin origin = Origin.of(new Source(label, name, keyword.getText(), source.place(keyword)));
    syntax.at(keyword, () -> graph.add(name, label, node, Site.DEFAULT, origin));
    for (int i = 0; i < types.size(); i++) {
      if (control.result(i).name() != null) {
        define(control.result(i).name(), node.result(i), keyword.getText(), Site.DEFAULT);
      }
    }
  }

  private Node branch(IrParser.BranchContext branch, String name, List<TensorType> types) {
    List<Node> operands = new ArrayList<>(List.of(expressions.operand(branch.expression(), name)));
    Graph whenTrue = block(branch.block(0), new SubgraphBuilder(graph), name + ".then", operands);
    Graph whenFalse = block(branch.block(1), new SubgraphBuilder(graph), name + ".else", operands);
    return Node.control(new IfElse(whenTrue, whenFalse, types), operands);
  }

  private Node loop(IrParser.LoopContext loop, String name, List<TensorType> types) {
    List<Node> operands = new ArrayList<>();
    if (loop.expression() != null) {
      operands.add(expressions.operand(loop.expression(), name));
    }
    List<Node> initial =
        loop.carried().stream()
            .map(carried -> expressions.operand(carried.expression(), name))
            .toList();
    operands.addAll(initial);
    WhileLoop.Header header =
        new WhileLoop.Header(
            Optional.ofNullable(loop.size()).map(values::size),
            loop.expression() != null,
            initial.stream().map(Node::type).toList());
    SubgraphBuilder body = new SubgraphBuilder(graph);
    define(loop.name(), Node.input(TensorType.of(ElementType.I64)), "input", Site.DEFAULT);
    for (IrParser.CarriedContext carried : loop.carried()) {
      define(carried.name(), Node.input(values.type(carried.type())), "input", Site.DEFAULT);
    }
    return Node.control(
        new WhileLoop(header, block(loop.block(), body, name + ".body", operands), types),
        operands);
  }

  /** Reads a subgraph, and appends what it captures to its owner's {@code operands}. */
  private Graph block(
      IrParser.BlockContext block, SubgraphBuilder builder, String name, List<Node> operands) {
    for (IrParser.StatementContext statement : block.statement()) {
      if (statement.table() != null) {
        throw source.error(statement.start, "a table cannot be declared in a block");
      }
      statement(statement);
    }
    SubgraphBuilder.Closure closure =
        builder.finish(
            name,
            block.expression().stream().map(value -> expressions.operand(value, name)).toList());
    scope.close(closure.graph());
    checks(block.statement()).forEach(closure.graph()::addCheck);
    operands.addAll(closure.captured());
    return closure.graph();
  }

  private Precision precision(Token setting, Token value) {
    if (!setting.getText().equals("precision")) {
      throw source.error(setting, "expected { or precision");
    }
    return Precision.named(value.getText().replace("\"", ""))
        .orElseThrow(
            () -> source.error(value, "the precisions are " + List.of(Precision.values())));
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
    Node node = expressions.assigned(assignment.expression(), name, site);
    Origin origin = expressions.origin(label, name, node, assignment.expression().start);
    syntax.at(assignment.start, () -> graph.add(name, label, node, site, origin));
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
