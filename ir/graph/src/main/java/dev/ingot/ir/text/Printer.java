package dev.ingot.ir.text;

import static java.util.stream.Collectors.joining;

import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;

/** Writes a graph as text that {@link GraphParser} reads back into an equal graph. */
public final class Printer {
  private static final String INDENT = "  ";

  private Printer() {}

  /** Prints large parameters as references into a weights file, which is not written. */
  public static String print(Graph graph) {
    return print(
        graph, WeightLayout.of(graph, weightsFileName(graph), Initializer::needsWeightsFile));
  }

  /** Prints the parameters that {@code weights} holds as references, unless they are inline. */
  public static String print(Graph graph, WeightLayout weights) {
    return header(graph) + " {\n" + indent(lines(graph, weights, Node::toString), INDENT) + "}\n";
  }

  /** Returns the statements of a graph or a subgraph, whose values have the given names. */
  private static List<String> lines(
      Graph graph, WeightLayout weights, Function<Node, String> names) {
    List<String> lines = new ArrayList<>();
    List<String> once = new ArrayList<>();
    List<String> body = new ArrayList<>();
    for (Node node : graph.nodes()) {
      if (node.definition() instanceof Computation) {
        (node.site().once() ? once : body).add(statement(node, names));
      } else if (node.definition() instanceof Control control) {
        body.addAll(control(graph, node, control, weights, names));
      } else if (node.definition() instanceof Definition.Parameter parameter) {
        lines.add(parameter(node, parameter, weights));
      } else if (node.isTable()) {
        lines.add("table " + node + ": f32[" + node.type().size(1) + "]");
      }
    }
    if (!lines.isEmpty() && !(once.isEmpty() && body.isEmpty())) {
      lines.add("");
    }
    if (!once.isEmpty()) {
      lines.add("init {");
      once.forEach(line -> lines.add(INDENT + line));
      lines.add("}");
    }
    lines.addAll(body);
    graph.checks().forEach(check -> lines.add(check(check)));
    return lines;
  }

  private static List<String> control(
      Graph graph, Node node, Control control, WeightLayout weights, Function<Node, String> names) {
    String[] targets = new String[control.results().size()];
    Arrays.fill(targets, "_");
    graph
        .users(node)
        .forEach(
            result ->
                targets[((Definition.Result) result.definition()).index()] = result.toString());
    Arrays.setAll(targets, i -> targets[i] + ": " + control.results().get(i));
    List<String> lines = new ArrayList<>();
    for (Graph subgraph : control.subgraphs()) {
      lines.add(
          lines.isEmpty()
              ? String.join(", ", targets) + " = " + expression(node, names) + " {"
              : "} else {");
      Map<Node, String> captured = new HashMap<>();
      for (Node value : control.captured(subgraph, node.operands())) {
        captured.put(control.standIns(subgraph).get(captured.size()), names.apply(value));
      }
      Function<Node, String> inner = value -> captured.getOrDefault(value, value.toString());
      lines(subgraph, weights, inner)
          .forEach(line -> lines.add(line.isEmpty() ? "" : INDENT + line));
      lines.add(
          subgraph.outputs().stream().map(inner).collect(joining(", ", INDENT + "yield ", "")));
    }
    lines.add("}" + label(node));
    return lines;
  }

  /** Returns what stands before a loop's block. */
  private static String loop(WhileLoop loop, List<String> operands) {
    StringJoiner carried = new StringJoiner(", ", " carry ", "").setEmptyValue("");
    for (int i = 0; i < loop.carried().size(); i++) {
      Node value = loop.carried().get(i);
      carried.add(value + ": " + value.type() + " = " + loop.initial(operands).get(i));
    }
    return ("loop " + loop.counter())
        + loop.header().limit().map(limit -> " < " + limit).orElse("")
        + (loop.header().conditional() ? " while " + operands.get(0) : "")
        + carried;
  }

  private static String check(Requirement check) {
    return "require %s %s %s %s"
        .formatted(
            check.left(),
            check.relation() == Requirement.Relation.EQUAL ? "==" : ">=",
            check.right(),
            Names.quote(check.message(), '"'));
  }

  /** Returns a name for a graph's weights file that is safe in any folder. */
  public static String weightsFileName(Graph graph) {
    return fileStem(graph) + ".weights";
  }

  /** Returns the graph's name, reduced to what every file system allows. */
  public static String fileStem(Graph graph) {
    String stem = graph.name().replaceAll("[^A-Za-z0-9_-]", "_");
    return stem.isEmpty() ? "graph" : stem.substring(0, Math.min(stem.length(), 100));
  }

  /** Returns the line that computes a node, such as {@code y = conv(x, w) |> relu}. */
  public static String statement(Node node) {
    return statement(node, Node::toString);
  }

  private static String statement(Node node, Function<Node, String> names) {
    return node + " = " + expression(node, names) + label(node) + device(node);
  }

  private static String label(Node node) {
    return node.label().equals(node.name()) ? "" : " as " + Names.print(node.label());
  }

  /**
   * Returns what stands to the right of the {@code =} of a node that has operands, without any
   * block.
   */
  public static String expression(Node node) {
    return expression(node, Node::toString);
  }

  private static String expression(Node node, Function<Node, String> names) {
    List<String> given = node.operands().stream().map(names).toList();
    if (node.definition() instanceof Control control) {
      return control instanceof WhileLoop loop ? loop(loop, given) : "if " + given.get(0);
    }
    if (node.definition() instanceof Definition.Result result) {
      return "result " + (result.index() + 1) + " of " + given.get(0);
    }
    Computation computation = node.computation().orElseThrow();
    return computation.apply(
        given,
        Printer::call,
        (postOp, operands) -> {
          List<String> arguments = new ArrayList<>(operands);
          String before = arguments.set(postOp.position(), "_");
          boolean bare = postOp.arity() == 1 && postOp.call().attributes().isEmpty();
          return before
              + " |> "
              + (bare ? postOp.call().op().mnemonic() : call(postOp.call(), arguments));
        });
  }

  private static String call(OpCall call, List<String> operands) {
    Stream<String> attributes =
        call.attributes().entrySet().stream().map(entry -> entry.getKey() + "=" + entry.getValue());
    return Stream.concat(operands.stream(), attributes)
        .collect(joining(", ", call.op().mnemonic() + "(", ")"));
  }

  private static String header(Graph graph) {
    return "graph %s(%s) -> (%s)%s"
        .formatted(
            Names.print(graph.name()),
            graph.inputs().stream()
                .map(input -> input + ": " + input.type())
                .collect(joining(", ")),
            graph.outputs().stream().map(Node::toString).collect(joining(", ")),
            graph.precision() == Precision.F32 ? "" : " precision=\"" + graph.precision() + "\"");
  }

  private static String parameter(Node node, Definition.Parameter parameter, WeightLayout weights) {
    return (parameter.trainable() ? "trainable " : "")
        + ("param " + node + ": " + node.type())
        + (" = " + initializer(node, parameter.initializer(), weights))
        + device(node);
  }

  private static String initializer(Node node, Initializer initializer, WeightLayout weights) {
    if (initializer instanceof Initializer.Inline inline) {
      return node.type().elementCount().is(0) ? "zeros" : elements(inline.tensor(), 0, 0);
    }
    if (weights.offset(node).isEmpty()) {
      if (initializer instanceof Initializer.Filled filled) {
        return filled.ones() ? "ones" : "zeros";
      }
      if (initializer instanceof Initializer.Glorot glorot) {
        return "glorot(seed=" + glorot.seed() + ")";
      }
      if (initializer instanceof Initializer.NpyFile file) {
        return "file(" + Names.quote(file.path(), '"') + ")";
      }
    }
    return "weights("
        + Names.quote(weights.fileName(), '"')
        + ", offset="
        + weights.offset(node).orElseThrow()
        + ")";
  }

  /**
   * Prints the slice of {@code tensor} that is number {@code index} among those from {@code axis}
   * on.
   */
  private static String elements(Tensor tensor, int axis, int index) {
    if (axis == tensor.rank()) {
      return element(tensor, index);
    }
    StringJoiner items = new StringJoiner(", ", "[", "]");
    int size = (int) tensor.size(axis);
    for (int i = 0; i < size; i++) {
      items.add(elements(tensor, axis + 1, index * size + i));
    }
    return items.toString();
  }

  static String element(Tensor tensor, int index) {
    return switch (tensor.elementType()) {
      case F32, F16, BF16 -> AttributeValue.RealValue.print(tensor.getDouble(index), true);
      case F64 -> AttributeValue.RealValue.print(tensor.getDouble(index), false);
      case STRING -> Names.quote(tensor.getString(index), '"');
      case BOOL -> Boolean.toString(tensor.getLong(index) == 1);
      case U64 -> Long.toUnsignedString(tensor.getLong(index));
      case I64, I32, I16, I8, U32, U16, U8 -> Long.toString(tensor.getLong(index));
    };
  }

  private static String device(Node node) {
    return node.site().device().map(device -> " @" + device).orElse("");
  }

  private static String indent(List<String> lines, String indent) {
    return lines.stream()
        .map(line -> (line.isEmpty() ? "" : indent) + line + "\n")
        .collect(joining());
  }
}
