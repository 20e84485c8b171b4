package dev.ingot.patterns.pass;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Merges the linear layers that split one value into heads, such as an attention's queries, keys
 * and values, into one matmul and a slice for each. A layer that anything but a reshape reads is
 * left alone, since it would lose its post-ops.
 *
 * <p>It runs while fusing, since only after simplifying has each layer its final weights and bias.
 */
public final class MergeProjections implements Rewrite {
  @Override
  public String name() {
    return "merge-projections";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Matmul.LINEAR || op == Compression.COMPRESSED_LINEAR;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    if (!isProjection(graph, root)) {
      return Stream.empty();
    }
    Node x = root.operand(0);
    List<Node> layers =
        graph.users(x).stream()
            .filter(
                user ->
                    isProjection(graph, user)
                        && user.operand(0) == x
                        && user.plainCall().equals(root.plainCall()))
            .toList();
    if (layers.size() < 2) {
      return Stream.empty();
    }
    List<Node> operands =
        new ArrayList<>(List.of(x, join(layers.stream().map(layer -> layer.operand(1)))));
    if (layers.stream().anyMatch(layer -> layer.operands().size() == 3)) {
      operands.add(join(layers.stream().map(MergeProjections::bias)));
    }
    Node merged = Node.call(root.plainCall().orElseThrow(), operands);
    return Stream.of(new Match.Found(new Patch(slices(merged, layers), List.of(), List.of())));
  }

  /** Returns for each of the {@code layers} its slice of the last axis of {@code merged}. */
  static Map<Node, Node> slices(Node merged, List<Node> layers) {
    Map<Node, Node> slices = new LinkedHashMap<>();
    Dim start = Dim.ZERO;
    for (Node layer : layers) {
      Dim size = layer.type().size(-1);
      OpCall slice =
          OpCall.of(Movement.SLICE)
              .with(Attributes.AXIS, -1)
              .with(Movement.START, start)
              .with(Attributes.SIZE, size);
      slices.put(layer, Node.call(slice, merged));
      start = start.plus(size);
    }
    return slices;
  }

  private static boolean isProjection(Graph graph, Node node) {
    return (node.is(Matmul.LINEAR) || node.is(Compression.COMPRESSED_LINEAR))
        && node.operands().stream().skip(1).allMatch(Node::isConstant)
        && !graph.isOutput(node)
        && graph.users(node).stream().allMatch(user -> user.is(Movement.RESHAPE));
  }

  private static Node bias(Node layer) {
    return layer.operands().size() == 3
        ? layer.operand(2)
        : Node.constant(Tensor.zeros(layer.type().element(), layer.type().size(-1).value()));
  }

  private static Node join(Stream<Node> parts) {
    return Node.call(OpCall.of(Assembly.CONCAT).with(Attributes.AXIS, 0), parts.toList());
  }
}
