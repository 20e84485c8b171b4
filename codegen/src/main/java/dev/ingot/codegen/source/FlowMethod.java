package dev.ingot.codegen.source;

import static java.util.Objects.requireNonNull;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.IfElse;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.flow.ScanOutput;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The statements that run a model of several segments: an {@code if} for each branch, a {@code
 * while} for each loop, and a variable for each value and each size that passes between segments.
 * One instance prints one graph or subgraph.
 */
final class FlowMethod {
  /** The name of the method's parameter. */
  static final String FLOW = "flow";

  private final CodeBlock.Builder code;
  private final Identifiers identifiers;
  private final Function<Graph, CodeBlock> segments;
  private final Map<String, CodeBlock> symbols;
  private final JavaSizes sizes;
  private final Map<Node, CodeBlock> values = new HashMap<>();
  private final Map<Node, List<CodeBlock>> results = new HashMap<>();

  /** Within a loop, the sizes that change between iterations. */
  private final Optional<Set<String>> changing;

  private FlowMethod(
      CodeBlock.Builder code,
      Identifiers identifiers,
      Function<Graph, CodeBlock> segments,
      Map<String, CodeBlock> outerSymbols,
      Optional<Set<String>> changing) {
    this.code = code;
    this.identifiers = identifiers;
    this.segments = segments;
    this.symbols = new HashMap<>(outerSymbols);
    this.sizes = new JavaSizes(symbol -> requireNonNull(symbols.get(symbol)), false);
    this.changing = changing;
  }

  /**
   * Returns the method's body.
   *
   * @param checks what to require of the sizes, each as soon as they are known
   * @param segments declares a segment in the class, and returns the constant for it
   */
  static CodeBlock of(Graph graph, List<Requirement> checks, Function<Graph, CodeBlock> segments) {
    Identifiers identifiers = new Identifiers();
    identifiers.fresh(FLOW);
    FlowMethod method =
        new FlowMethod(CodeBlock.builder(), identifiers, segments, Map.of(), Optional.empty());
    List<CodeBlock> inputs = new ArrayList<>();
    for (Node input : graph.inputs()) {
      inputs.add(method.declare(input.name(), CodeBlock.of("flow.input($L)", inputs.size())));
    }
    method.readSizes(graph.inputs().stream().map(Node::type).toList(), inputs);
    for (int i = 0; i < inputs.size(); i++) {
      method.checkAxes(graph.inputs().get(i), inputs.get(i));
    }
    List<CodeBlock> outputs = method.print(graph, inputs, checks);
    for (int i = 0; i < outputs.size(); i++) {
      method.statement("flow.output($L, $L)", i, outputs.get(i));
    }
    return method.code.build();
  }

  /** Returns the segments of a model, in the order in which {@link #of} declares them. */
  static List<Graph> segments(Graph graph) {
    List<Graph> segments = new ArrayList<>();
    of(
        graph,
        List.of(),
        segment -> {
          segment.setPrecision(graph.precision());
          segments.add(segment);
          return CodeBlock.of("");
        });
    return segments;
  }

  /** Prints a graph, given an expression for each input, and returns one for each output. */
  private List<CodeBlock> print(Graph graph, List<CodeBlock> inputs, List<Requirement> checks) {
    for (int i = 0; i < inputs.size(); i++) {
      values.put(graph.inputs().get(i), inputs.get(i));
    }
    List<Requirement> pending = new ArrayList<>(checks);
    checkWhatIsKnown(pending);
    Segmentation phases = new Segmentation(graph, changing);
    for (int phase = 0; phase < phases.phaseCount(); phase++) {
      if (phase % 2 == 0) {
        phases.nodes(phase).forEach(this::print);
        checkWhatIsKnown(pending);
      } else {
        phases.segment(phase).ifPresent(this::run);
      }
    }
    return valuesOf(graph.outputs());
  }

  private void print(Node node) {
    if (node.definition() instanceof Definition.Input) {
      return;
    }
    List<CodeBlock> operands =
        node.definition() instanceof Definition.Result ? List.of() : valuesOf(node.operands());
    if (node.definition() instanceof Definition.Result result) {
      values.put(node, requireNonNull(results.get(node.operand(0))).get(result.index()));
    } else if (node.definition() instanceof Control control) {
      code.add("\n").add(CpuPart.sourcesOf(node));
      results.put(
          node,
          control instanceof WhileLoop loop
              ? loop(node, loop, operands)
              : branch(node, (IfElse) control, operands));
    } else if (node.is(DataDependent.DEFINE_SIZE)) {
      values.put(node, operands.get(0));
      define(
          node.definedSymbols().iterator().next(),
          CodeBlock.of("flow.defineSize($L, $L)", nameOf(node), operands.get(0)));
    } else {
      code.add(CpuPart.sourcesOf(node));
      SizeChecks.of(List.of(node)).forEach(this::check);
      CodeBlock call =
          CodeBlock.of(
              "flow.$L($L, $L, $L)",
              node.is(Assembly.CONCAT) ? "concat" : "gather",
              nameOf(node),
              node.plainCall().orElseThrow().get(Attributes.AXIS),
              CodeBlock.join(operands, ", "));
      values.put(node, declare(node.name(), call));
    }
  }

  private void run(Segmentation.Piece piece) {
    List<CodeBlock> arguments = new ArrayList<>(List.of(segments.apply(piece.graph())));
    arguments.addAll(valuesOf(piece.operands()));
    piece.sizes().forEach(size -> arguments.add(CodeBlock.of("flow.size($L)", sizes.symbol(size))));
    CodeBlock call = CodeBlock.of("flow.run($L)", CodeBlock.join(arguments, ", "));
    if (piece.results().size() > 1) {
      String array = identifiers.fresh("results");
      statement("$T[] $L = $L", Tensor.class, array, call);
      call = CodeBlock.of("$L", array);
    }
    for (int i = 0; i < piece.results().size(); i++) {
      String name = piece.graph().outputs().get(i).name();
      values.put(piece.results().get(i), declare(name, CodeBlock.of("$L[$L]", call, i)));
    }
  }

  private List<CodeBlock> branch(Node node, IfElse choice, List<CodeBlock> operands) {
    List<CodeBlock> variables = new ArrayList<>();
    for (Node output : choice.whenTrue().outputs()) {
      variables.add(CodeBlock.of("$L", identifiers.fresh(output.name() + ".chosen")));
      statement("$T $L", Tensor.class, variables.get(variables.size() - 1));
    }
    code.beginControlFlow("if (flow.branch($L, $L))", nameOf(node), operands.get(0));
    for (Graph branch : choice.subgraphs()) {
      if (branch.equals(choice.whenFalse())) {
        code.nextControlFlow("else");
      }
      assign(
          variables,
          nested(changing).print(branch, choice.captured(branch, operands), branch.checks()));
    }
    code.endControlFlow();
    readSizes(choice.results(), variables);
    return variables;
  }

  private List<CodeBlock> loop(Node node, WhileLoop loop, List<CodeBlock> operands) {
    // The condition, if there is one, and the carried values.
    List<CodeBlock> state = new ArrayList<>();
    if (loop.header().conditional()) {
      state.add(declare("condition", operands.get(0)));
    }
    loop.carried()
        .forEach(value -> state.add(declare(value.name() + ".next", operands.get(state.size()))));
    List<CodeBlock> scans = new ArrayList<>();
    for (Node row : loop.rows(loop.body().outputs())) {
      CodeBlock scan = CodeBlock.of("$L", identifiers.fresh(row.name() + ".rows"));
      CodeBlock element = JavaText.constant(row.type().element());
      statement("$T $L = flow.scanOutput($L, $L)", ScanOutput.class, scan, nameOf(node), element);
      scans.add(scan);
    }
    String counter = identifiers.fresh(loop.counter().name());
    statement("long $L = 0", counter);
    List<CodeBlock> captured = new ArrayList<>(loop.captured(loop.body(), operands));
    Optional<String> mark = Optional.empty();
    if (loop.body().allNodes().stream()
        .anyMatch(each -> each.site().deviceOrHost() instanceof Device.Cuda)) {
      captured.replaceAll(value -> declare("invariant", CodeBlock.of("flow.invariant($L)", value)));
      mark = Optional.of(identifiers.fresh("mark"));
      statement("int $L = flow.mark()", mark.get());
    }
    List<CodeBlock> tests = new ArrayList<>();
    loop.header()
        .limit()
        .ifPresent(limit -> tests.add(CodeBlock.of("$L < $L", counter, limit.fold(sizes))));
    if (loop.header().conditional()) {
      tests.add(CodeBlock.of("flow.isTrue($L)", state.get(0)));
    }
    CodeBlock test = tests.isEmpty() ? CodeBlock.of("true") : CodeBlock.join(tests, " && ");
    code.beginControlFlow("while (flow.repeats($L, $L, $L))", nameOf(node), counter, test);
    List<CodeBlock> outputs = iteration(loop, counter, state, captured);
    for (int i = 0; i < scans.size(); i++) {
      statement("$L.add($L)", scans.get(i), loop.rows(outputs).get(i));
    }
    assign(state, outputs);
    mark.ifPresent(
        since ->
            statement(
                "flow.releaseSince($L)",
                CodeBlock.join(Lists.concat(List.of(CodeBlock.of("$L", since)), state), ", ")));
    statement("$L++", counter);
    code.endControlFlow();
    List<CodeBlock> last = new ArrayList<>(loop.next(state));
    readSizes(loop.results(), last);
    scans.forEach(scan -> last.add(finish(scan, loop.results().get(last.size()))));
    return last;
  }

  /** The carried values get variables of their own, as one may be yielded in another's place. */
  private List<CodeBlock> iteration(
      WhileLoop loop, String counter, List<CodeBlock> state, List<CodeBlock> captured) {
    Set<String> carriedSizes = new HashSet<>(changing.orElse(Set.of()));
    carriedSizes.addAll(loop.carriedSymbols());
    FlowMethod body = nested(Optional.of(carriedSizes));
    List<CodeBlock> carried = new ArrayList<>();
    loop.carried()
        .forEach(value -> carried.add(declare(value.name(), loop.next(state).get(carried.size()))));
    body.readSizes(loop.carried().stream().map(Node::type).toList(), carried);
    List<CodeBlock> inputs = new ArrayList<>(List.of(CodeBlock.of("flow.counter($L)", counter)));
    inputs.addAll(Lists.concat(carried, captured));
    return body.print(loop.body(), inputs, loop.body().checks());
  }

  private CodeBlock finish(CodeBlock scan, TensorType type) {
    readSizes(List.of(type), List.of(scan));
    CodeBlock shape =
        type.shape().stream().map(size -> size.fold(sizes)).collect(CodeBlock.joining(", "));
    return declare("stacked", CodeBlock.of("$L.finish($L)", scan, shape));
  }

  private FlowMethod nested(Optional<Set<String>> changingThere) {
    return new FlowMethod(code, identifiers, segments, symbols, changingThere);
  }

  /** Defines each symbol that is the size of an axis of these values, and has no variable yet. */
  private void readSizes(List<TensorType> types, List<CodeBlock> tensors) {
    for (int i = 0; i < tensors.size(); i++) {
      for (int axis = 0; axis < types.get(i).rank(); axis++) {
        Optional<String> symbol = types.get(i).size(axis).symbolName();
        if (symbol.isPresent() && !symbols.containsKey(symbol.get())) {
          define(symbol.get(), CodeBlock.of("$L.size($L)", tensors.get(i), axis));
        }
      }
    }
  }

  /** The runtime checks numbers and plain symbols itself, from the model's signature. */
  private void checkAxes(Node input, CodeBlock tensor) {
    for (int axis = 0; axis < input.type().rank(); axis++) {
      Dim size = input.type().size(axis);
      if (!size.isConstant() && size.symbolName().isEmpty()) {
        CodeBlock message = JavaText.string(CpuPart.axisFault(input, axis));
        statement(
            "flow.requireEqual($L.size($L), $L, $L)", tensor, axis, size.fold(sizes), message);
      }
    }
  }

  private void checkWhatIsKnown(List<Requirement> pending) {
    List<Requirement> known =
        pending.stream().filter(check -> symbols.keySet().containsAll(check.symbols())).toList();
    known.forEach(this::check);
    pending.removeAll(known);
  }

  private void check(Requirement check) {
    statement(
        "flow.require$L($L, $L,\n$L)",
        check.relation() == Requirement.Relation.EQUAL ? "Equal" : "AtLeast",
        check.left().fold(sizes),
        check.right().fold(sizes),
        JavaText.string(check.message()));
  }

  private void define(String symbol, CodeBlock value) {
    CodeBlock variable = CodeBlock.of("$L", identifiers.fresh(symbol));
    statement("long $L = $L", variable, value);
    symbols.put(symbol, variable);
  }

  private CodeBlock declare(String name, CodeBlock value) {
    CodeBlock variable = CodeBlock.of("$L", identifiers.fresh(name));
    statement("$T $L = $L", Tensor.class, variable, value);
    return variable;
  }

  private void assign(List<CodeBlock> variables, List<CodeBlock> expressions) {
    for (int i = 0; i < variables.size(); i++) {
      statement("$L = $L", variables.get(i), expressions.get(i));
    }
  }

  private List<CodeBlock> valuesOf(List<Node> nodes) {
    return nodes.stream().map(node -> requireNonNull(values.get(node))).toList();
  }

  private static CodeBlock nameOf(Node node) {
    return JavaText.string(node.name());
  }

  private void statement(String format, Object... arguments) {
    code.addStatement(CodeBlock.of(format, arguments));
  }
}
