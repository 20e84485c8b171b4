package dev.ingot.compiler.random;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.IfElse;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.SubgraphBuilder;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Grows branches and loops. No condition depends on a float, so rounding cannot flip one. */
final class ControlSteps {
  private static final int MAX_DEPTH = 2;

  private final Sketch s;
  private final Runnable plainStep;
  private int depth;
  private int serial;

  ControlSteps(Sketch sketch, Runnable plainStep) {
    this.s = sketch;
    this.plainStep = plainStep;
  }

  /** Makes a step of any kind. */
  void step() {
    Node x = s.value();
    if (depth == MAX_DEPTH || x.type().rank() > 5 || !s.chance(0.2)) {
      plainStep.run();
      return;
    }
    depth++;
    Node control = s.chance(0.5) ? branch(x) : loop(x);
    depth--;
    s.addControl(name("control"), control);
  }

  private Node branch(Node x) {
    Node condition = s.input(name("on"), Tensor.of(new boolean[] {s.chance(0.5)}));
    SubgraphBuilder.Closure whenTrue = arm(x);
    SubgraphBuilder.Closure whenFalse = arm(x);
    return Node.control(
        IfElse.of(whenTrue.graph(), whenFalse.graph(), () -> name("m")),
        Lists.concat(List.of(condition), Lists.concat(whenTrue.captured(), whenFalse.captured())));
  }

  private SubgraphBuilder.Closure arm(Node x) {
    SubgraphBuilder builder = new SubgraphBuilder(s.graph);
    List<Node> made = s.inBlock(x, this::steps);
    Node chosen = last(made, value -> value.type().rank() == x.type().rank());
    return builder.finish(
        name("arm"), List.of(chosen, s.pick(x, chosen)), node -> isModelInput(node, List.of()));
  }

  /** Carries a state of one size and a vector that grows, and stacks a value of each iteration. */
  private Node loop(Node x) {
    boolean scans = x.type().rank() > 0 && !x.type().size(0).is(0) && s.chance(0.4);
    boolean conditional = s.chance(0.4);
    List<Node> operands = new ArrayList<>();
    if (conditional) {
      operands.add(s.input(name("go"), Tensor.of(new boolean[] {s.chance(0.8)})));
    }
    Node empty = s.graph.add(name("empty"), Node.constant(Tensor.zeros(ElementType.F32, 0)));
    operands.addAll(List.of(x, empty));
    SubgraphBuilder builder = new SubgraphBuilder(s.graph);
    Node counter = s.formal(name("i"), TensorType.of(ElementType.I64), Tensor.of(new long[] {0}));
    Node state = s.formal(name("state"), x.type(), s.valueOf(x));
    Node found =
        s.formal(name("found"), empty.type().withSize(0, Dim.symbol(name("c"))), empty.load());
    Node start = scans ? Node.call(Binary.ADD, state, call(Indexing.GATHER, x, counter)) : state;
    List<Node> made =
        s.inBlock(
            state,
            () -> {
              s.attempt(() -> start);
              steps();
            });
    Node next = Node.call(Unary.TANH, last(made, value -> value.type().equals(x.type())));
    List<Node> outputs = new ArrayList<>();
    if (conditional) {
      outputs.add(Node.call(Binary.LESS, counter, Node.constant(Tensor.of(new long[] {1}))));
    }
    Node flat = Node.call(OpCall.reshape(List.of(x.type().elementCount())), next);
    Node stacked = last(made, value -> value.type().rank() < Tensor.MAX_RANK);
    outputs.addAll(List.of(next, call(Assembly.CONCAT, found, flat), stacked));
    SubgraphBuilder.Closure body =
        builder.finish(
            name("body"), outputs, node -> isModelInput(node, List.of(counter, state, found)));
    Dim limit = Dim.of(s.between(0, 3));
    WhileLoop.Header header =
        new WhileLoop.Header(
            Optional.of(scans ? limit.min(x.type().size(0)) : limit),
            conditional,
            List.of(x.type(), empty.type()));
    return Node.control(
        WhileLoop.of(header, body.graph(), () -> name("m")),
        Lists.concat(operands, body.captured()));
  }

  private void steps() {
    for (int left = s.between(0, 4); left > 0; left--) {
      step();
    }
  }

  private static Node call(Op op, Node first, Node second) {
    return Node.call(OpCall.of(op).with(Attributes.AXIS, 0), first, second);
  }

  private static Node last(List<Node> values, Predicate<Node> suits) {
    return values.stream().filter(suits).reduce((earlier, later) -> later).orElseThrow();
  }

  private static boolean isModelInput(Node node, List<Node> formals) {
    return node.definition() instanceof Definition.Input && !formals.contains(node);
  }

  private String name(String stem) {
    return stem + ++serial;
  }
}
