package dev.ingot.patterns.pass;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Does for quantised linear layers what {@link MergeProjections} does for those on floats. */
public final class MergeIntegerProjections implements Rewrite {
  /**
   * {@code cast(matmul) * (shared * scales) + bias}, whose result is split into heads.
   *
   * @param shared the scale of an input that is quantised during the call
   * @param steps all its nodes, of which the last is the result
   */
  private record IntegerProjection(
      Node matmul, Optional<Node> shared, Node scales, Optional<Node> bias, List<Node> steps) {
    Node result() {
      return steps.get(steps.size() - 1);
    }

    Dim width() {
      return matmul.type().size(-1);
    }

    boolean readsTheSameAs(IntegerProjection other) {
      Node zero = matmul.operand(2);
      Node otherZero = other.matmul.operand(2);
      return matmul.operand(0) == other.matmul.operand(0)
          && (zero == otherZero
              || (zero.isConstant()
                  && otherZero.isConstant()
                  && zero.load().equals(otherZero.load())))
          && matmul.operand(1).type().element() == other.matmul.operand(1).type().element()
          && shared.equals(other.shared);
    }
  }

  @Override
  public String name() {
    return "merge-integer-projections";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Matmul.MATMUL_INTEGER;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    return layer(graph, root).stream()
        .map(
            first ->
                graph.users(root.operand(0)).stream()
                    .flatMap(user -> layer(graph, user).stream())
                    .filter(first::readsTheSameAs)
                    .toList())
        .filter(layers -> layers.size() > 1)
        .map(layers -> new Match.Found(merge(layers)));
  }

  private static Patch merge(List<IntegerProjection> layers) {
    IntegerProjection first = layers.get(0);
    Node sums =
        Node.call(
            Matmul.MATMUL_INTEGER,
            first.matmul.operand(0),
            concat(layers.stream().map(layer -> layer.matmul.operand(1))),
            first.matmul.operand(2),
            join(layers, layer -> layer.matmul.operand(3)));
    Node scales = join(layers, IntegerProjection::scales);
    Node merged =
        Node.call(
            Binary.MUL,
            Node.call(OpCall.of(Conversion.CAST).with(Attributes.TYPE, ElementType.F32), sums),
            first.shared.map(shared -> Node.call(Binary.MUL, shared, scales)).orElse(scales));
    if (layers.stream().anyMatch(layer -> layer.bias.isPresent())) {
      merged =
          Node.call(Binary.ADD, merged, join(layers, layer -> layer.bias.orElse(Node.literal(0))));
    }
    Map<Node, Node> slices =
        MergeProjections.slices(merged, layers.stream().map(IntegerProjection::result).toList());
    List<Node> swallowed =
        layers.stream()
            .flatMap(layer -> layer.steps.stream())
            .filter(step -> !slices.containsKey(step))
            .distinct()
            .toList();
    return new Patch(slices, swallowed, List.of());
  }

  private static Optional<IntegerProjection> layer(Graph graph, Node matmul) {
    if (!matmul.is(Matmul.MATMUL_INTEGER)
        || !matmul.operand(1).isConstant()
        || matmul.operand(1).type().rank() != 2
        || !isRow(matmul.operand(3), matmul)) {
      return Optional.empty();
    }
    Optional<Node> cast =
        onlyUser(graph, matmul, Conversion.CAST)
            .filter(user -> user.type().element() == ElementType.F32);
    Optional<Node> scaled = cast.flatMap(sums -> onlyUser(graph, sums, Binary.MUL));
    if (scaled.isEmpty()) {
      return Optional.empty();
    }
    List<Node> steps = new ArrayList<>(List.of(matmul, cast.orElseThrow()));
    Node scales = otherOperand(scaled.get(), cast.orElseThrow());
    Optional<Node> shared = Optional.empty();
    if (scales.is(Binary.MUL)) {
      steps.add(scales);
      int constant = scales.operand(1).isConstant() ? 1 : 0;
      shared = Optional.of(scales.operand(1 - constant));
      scales = scales.operand(constant);
    }
    steps.add(scaled.get());
    Optional<Node> shifted = onlyUser(graph, scaled.get(), Binary.ADD);
    shifted.ifPresent(steps::add);
    Optional<Node> bias = shifted.map(sum -> otherOperand(sum, scaled.get()));
    IntegerProjection layer = new IntegerProjection(matmul, shared, scales, bias, steps);
    boolean suits =
        isRow(scales, matmul)
            && shared.stream().allMatch(scale -> scale.type().rank() == 0)
            && bias.stream().allMatch(row -> isRow(row, matmul))
            && !graph.isOutput(layer.result())
            && graph.users(layer.result()).stream().allMatch(user -> user.is(Movement.RESHAPE));
    return suits ? Optional.of(layer) : Optional.empty();
  }

  /** Tells whether {@code node} is a constant of one element, or of one for each column. */
  private static boolean isRow(Node node, Node matmul) {
    Dim count = node.type().elementCount();
    return node.isConstant()
        && node.type().broadcastsInto(matmul.type())
        && (count.is(1) || count.equals(node.type().size(-1)));
  }

  private static Optional<Node> onlyUser(Graph graph, Node node, Op op) {
    return graph.uses(node).size() == 1 && !graph.isOutput(node)
        ? graph.users(node).stream().filter(user -> user.is(op)).findFirst()
        : Optional.empty();
  }

  private static Node otherOperand(Node binary, Node operand) {
    return binary.operand(binary.operand(0) == operand ? 1 : 0);
  }

  /** Joins a row of each layer into one vector. */
  private static Node join(List<IntegerProjection> layers, Function<IntegerProjection, Node> row) {
    return concat(
        layers.stream()
            .map(
                layer ->
                    Node.call(
                        OpCall.of(Movement.EXPAND).with(Attributes.SHAPE, List.of(layer.width())),
                        Node.call(OpCall.reshape(Dim.listOf(-1)), row.apply(layer)))));
  }

  private static Node concat(Stream<Node> parts) {
    return Node.call(OpCall.of(Assembly.CONCAT).with(Attributes.AXIS, -1), parts.toList());
  }
}
