package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A {@code concat} that appends to an input and gives an output, as for a KV cache. Its buffer has
 * {@link #capacity} positions along the axis, and its kernel writes from {@link #kept} on. For
 * plain tensors those are the result's length and 0. For a sequence's state, the buffer is the
 * state's own, and only the new positions are written.
 *
 * <p>A cache of 16-bit floats has a cast to {@code f32} before the {@code concat}, and one back
 * after it. A sequence skips both.
 *
 * @param upload the sync that brings the input to the GPU
 * @param download the sync that is the output
 * @param stored the type of the buffer's elements
 */
public record CacheAppend(Node upload, Node concat, Node download, int axis, ElementType stored) {
  /**
   * Tells whether a node of a graph without syncs appends to an input, for the GPU to read, or is
   * one of the casts around such a node.
   */
  public static boolean isCandidate(Graph graph, Node node) {
    Stream<Node> neighbours =
        node.is(Conversion.CAST)
            ? Stream.concat(node.operands().stream(), graph.users(node).stream())
            : Stream.of(node);
    return neighbours.anyMatch(
        concat ->
            axisOf(concat).isPresent()
                && beforeWidening(concat.operand(0)).definition() instanceof Definition.Input
                && andNarrowings(graph, concat).anyMatch(graph::isOutput)
                && graph.users(concat).stream().anyMatch(user -> !isNarrowing(user)));
  }

  /**
   * Finds it at {@code node}, unless the host or another node needs the input or the output.
   *
   * @param factor whether tensor cores read the result in 16 bits, and so the buffer holds it thus
   */
  static Optional<CacheAppend> at(Graph graph, Node node, boolean factor) {
    Optional<Integer> axis = axisOf(node);
    if (axis.isEmpty() || !beforeWidening(node.operand(0)).is(Placement.SYNC)) {
      return Optional.empty();
    }
    Node past = node.operand(0);
    Node upload = beforeWidening(past);
    Node input = upload.operand(0);
    ElementType declared = input.type().element();
    List<Node> downloads =
        andNarrowings(graph, node)
            .flatMap(result -> graph.users(result).stream())
            .filter(user -> user.is(Placement.SYNC))
            .toList();
    if (downloads.size() != 1) {
      return Optional.empty();
    }
    Node download = downloads.get(0);
    boolean exclusive =
        input.definition() instanceof Definition.Input
            && !graph.isOutput(input)
            && Stream.of(input, upload, past).allMatch(value -> graph.users(value).size() == 1)
            && node.operands().lastIndexOf(past) == 0
            && download.type().element() == declared
            && (download.operand(0).equals(node) || graph.users(download.operand(0)).size() == 1)
            && graph.users(download).isEmpty()
            && Collections.frequency(graph.outputs(), download) == 1;
    // The host may get a cache of bf16 back, whose range f16 lacks.
    ElementType stored =
        factor && declared != ElementType.BF16 ? ElementType.F16 : node.type().element();
    return exclusive
        ? Optional.of(new CacheAppend(upload, node, download, axis.get(), stored))
        : Optional.empty();
  }

  /** Tells whether a node only casts 16-bit floats to {@code f32}. */
  static boolean isWidening(Node node) {
    return node.is(Conversion.CAST)
        && node.operand(0).type().element().isHalf()
        && node.type().element() == ElementType.F32;
  }

  private static boolean isNarrowing(Node node) {
    return node.is(Conversion.CAST) && node.type().element().isHalf();
  }

  private static Node beforeWidening(Node node) {
    return isWidening(node) ? node.operand(0) : node;
  }

  private static Stream<Node> andNarrowings(Graph graph, Node node) {
    return Stream.concat(
        Stream.of(node), graph.users(node).stream().filter(CacheAppend::isNarrowing));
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

  /** Returns the positions that go to the host: all of them, or for a sequence none. */
  public Dim downloaded() {
    return Dim.symbol("downloaded of " + input().name());
  }
}
