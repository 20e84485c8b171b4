package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A {@code concat} that appends to an input and gives an output, as for a KV cache. Its buffer has
 * {@link #capacity} positions along the axis, and its kernel writes from {@link #kept} on. For
 * plain tensors those are the result's length and 0. For a sequence's state, the buffer is the
 * state's own, and only the new positions are written.
 *
 * @param upload the sync that brings the input to the GPU
 * @param download the sync that is the output
 */
public record CacheAppend(Node upload, Node concat, Node download, int axis) {
  /** Tells whether a node of a graph without syncs appends to an input, for the GPU to read. */
  public static boolean isCandidate(Graph graph, Node node) {
    return axisOf(node).isPresent()
        && node.operand(0).definition() instanceof Definition.Input
        && graph.isOutput(node)
        && !graph.users(node).isEmpty();
  }

  /** Finds it at {@code node}, unless the host or another node needs the input or the output. */
  static Optional<CacheAppend> at(Graph graph, Node node) {
    Optional<Integer> axis = axisOf(node);
    if (axis.isEmpty() || !node.operand(0).is(Placement.SYNC)) {
      return Optional.empty();
    }
    Node upload = node.operand(0);
    Node input = upload.operand(0);
    List<Node> downloads =
        graph.users(node).stream().filter(user -> user.is(Placement.SYNC)).toList();
    boolean exclusive =
        input.definition() instanceof Definition.Input
            && !graph.isOutput(input)
            && graph.users(input).equals(List.of(upload))
            && graph.users(upload).equals(List.of(node))
            && node.operands().lastIndexOf(upload) == 0
            && downloads.size() == 1
            && graph.users(downloads.get(0)).isEmpty()
            && Collections.frequency(graph.outputs(), downloads.get(0)) == 1;
    return exclusive
        ? Optional.of(new CacheAppend(upload, node, downloads.get(0), axis.get()))
        : Optional.empty();
  }

  private static Optional<Integer> axisOf(Node node) {
    return node.plainCall()
        .filter(call -> call.op() == Assembly.CONCAT && call.get(Attributes.X_PERM).isEmpty())
        .map(call -> call.get(Attributes.AXIS))
        .filter(axis -> !node.operand(0).type().size(axis).isConstant());
  }

  public Node input() {
    return upload.operand(0);
  }

  /** Returns the positions of the result. */
  public Dim length() {
    return concat.type().size(axis);
  }

  public Dim capacity() {
    return Dim.symbol("capacity of " + input().name());
  }

  public Dim kept() {
    return Dim.symbol("kept of " + input().name());
  }
}
