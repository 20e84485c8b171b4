package dev.ingot.codegen.source;

import static java.util.stream.Collectors.joining;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.runtime.program.Value;
import dev.ingot.tensor.Precision;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The body of one generated method. It declares each variable just before its first use. */
final class CpuPart {
  /** Counted in operands, attributes and calls. This keeps a method far below the JVM's 64 KB. */
  private static final int CAPACITY = 1200;

  /** The index of each input, in their order. */
  private final Map<Node, Integer> inputs;

  private final WeightLayout weights;

  /** The values that one part computes and a later one reads. All parts share this set. */
  private final Set<Node> handedOn;

  private final CodeBlock.Builder code = CodeBlock.builder();
  private final Identifiers identifiers = new Identifiers();
  private final Map<Node, CodeBlock> variables = new HashMap<>();
  private final Map<String, CodeBlock> symbols = new HashMap<>();
  private final Set<Node> computed = new LinkedHashSet<>();
  private final JavaSizes sizes = new JavaSizes(this::symbol, true);
  private int load;

  CpuPart(Map<Node, Integer> inputs, WeightLayout weights, Set<Node> handedOn) {
    this.inputs = inputs;
    this.weights = weights;
    this.handedOn = handedOn;
  }

  boolean isFull() {
    return load >= CAPACITY;
  }

  void allow(Precision precision) {
    statement("k.allow($L)", JavaText.constant(precision));
  }

  /** Checks that an input's axis has the size that its type computes from other axes. */
  void checkAxis(Node input, int axis) {
    Dim size = input.type().size(axis);

    statement(
        "k.requireEqual($L.symbol($L), $L, $L)",
        value(input),
        axis,
        size.fold(sizes),
        JavaText.string(axisFault(input, axis)));
  }

  static String axisFault(Node input, int axis) {
    return "input %s: axis %d of %s is not %s"
        .formatted(input.name(), axis, input.type(), input.type().size(axis));
  }

  void check(Requirement requirement) {
    statement(
        "k.require$L($L, $L,\n$L)",
        requirement.relation() == Requirement.Relation.EQUAL ? "Equal" : "AtLeast",
        requirement.left().fold(sizes),
        requirement.right().fold(sizes),
        JavaText.string(requirement.message()));
  }

  void queue(Node operand) {
    statement("k.queue($L)", value(operand));
  }

  void compute(Node node) {
    code.add(code.isEmpty() ? "" : "\n");
    int queued = RecorderCalls.queued(node);
    List<CodeBlock> operands = new ArrayList<>(Collections.nCopies(queued, CodeBlock.of("")));
    node.operands().stream().skip(queued).map(this::value).forEach(operands::add);
    CodeBlock call = RecorderCalls.print(node, operands, sizes);
    code.add(sourcesOf(node));
    declare(node, call);
    computed.add(node);
    load += operands.size() + RecorderCalls.count(node);
  }

  /** Returns a comment that lists the source nodes that {@code node} covers, if it has any. */
  static CodeBlock sourcesOf(Node node) {
    List<Source> sources = node.origin().sources();
    String covered =
        sources.stream().map(source -> source.op() + " " + source.node()).collect(joining(", "));
    return sources.isEmpty()
        ? CodeBlock.of("")
        : CodeBlock.of("// $L\n", JavaText.comment(covered));
  }

  void output(Node node) {
    statement("k.output($L)", value(node));
  }

  /** Returns the body. Later parts must be complete, since they say what this one hands on. */
  CodeBlock build() {
    for (Node node : computed) {
      if (handedOn.contains(node)) {
        statement("k.keep($L, $L)", JavaText.string(node.name()), value(node));
      }
    }
    return code.build();
  }

  private CodeBlock value(Node node) {
    if (node.definition() instanceof Definition.Literal literal) {
      return CodeBlock.of("k.scalar($L)", JavaText.real(literal.value()));
    }
    CodeBlock variable = variables.get(node);
    return variable != null ? variable : declare(node, fetch(node));
  }

  private CodeBlock fetch(Node node) {
    if (node.definition() instanceof Definition.Input) {
      return CodeBlock.of("k.input($L)", inputs.get(node));
    }
    if (node.definition() instanceof Definition.Parameter) {
      CodeBlock.Builder weight = CodeBlock.builder();
      weight.add(
          "k.weight($L, $L, $LL",
          JavaText.string(node.name()),
          JavaText.constant(node.type().element()),
          weights.offset(node).orElseThrow());
      node.type().shape().forEach(size -> weight.add(", $L", size.fold(sizes)));
      return weight.add(")").build();
    }
    handedOn.add(node);
    return CodeBlock.of("k.kept($L)", JavaText.string(node.name()));
  }

  private CodeBlock declare(Node node, CodeBlock initializer) {
    CodeBlock variable = CodeBlock.of("$L", identifiers.fresh(node.name()));
    statement("$T $L = $L", Value.class, variable, initializer);
    variables.put(node, variable);
    return variable;
  }

  private CodeBlock symbol(String name) {
    load++;
    CodeBlock variable = symbols.get(name);
    if (variable == null) {
      Dim symbol = Dim.symbol(name);
      Node input =
          inputs.keySet().stream()
              .filter(node -> node.type().shape().contains(symbol))
              .findFirst()
              .orElseThrow();
      variable = CodeBlock.of("$L", identifiers.fresh(name));
      statement(
          "$T $L = $L.symbol($L)",
          Number.class,
          variable,
          value(input),
          input.type().shape().indexOf(symbol));
      symbols.put(name, variable);
    }
    return variable;
  }

  private void statement(String format, Object... arguments) {
    code.addStatement(CodeBlock.of(format, arguments));
    load += 3;
  }
}
