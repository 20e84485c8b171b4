package dev.ingot.patterns.attention;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Rotary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Rotates the queries and the keys in one kernel, where a projection leaves them side by side. */
public final class MergeRotaries implements Rewrite {
  /** A rotary embedding of the heads that a slice of a projection's features is split into. */
  private record RotatedSlice(Node rotary, Node reshape, Node slice, int headAxis) {
    Dim start() {
      return slice.plainCall().orElseThrow().get(Movement.START);
    }

    Dim heads() {
      return reshape.type().size(headAxis);
    }

    /** Returns the axis of the heads in the result. */
    int resultAxis() {
      List<Integer> perm = rotary.plainCall().orElseThrow().get(Attributes.X_PERM);
      return perm.isEmpty() ? headAxis : perm.indexOf(headAxis);
    }

    boolean precedes(RotatedSlice next) {
      return rotary.plainCall().equals(next.rotary.plainCall())
          && Lists.from(rotary.operands(), 1).equals(Lists.from(next.rotary.operands(), 1))
          && headAxis == next.headAxis
          && reshape.type().withSize(headAxis, next.heads()).equals(next.reshape.type())
          && start().plus(slice.type().size(-1)).equals(next.start());
    }
  }

  @Override
  public String name() {
    return "merge-rotaries";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Rotary.ROTARY;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    return part(root).stream()
        .flatMap(
            first ->
                graph.users(first.slice.operand(0)).stream()
                    .flatMap(slice -> graph.users(slice).stream())
                    .flatMap(reshape -> graph.users(reshape).stream())
                    .flatMap(rotary -> part(rotary).stream())
                    .filter(
                        second ->
                            second.slice.operand(0) == first.slice.operand(0)
                                && second.rotary != root
                                && first.precedes(second))
                    .map(second -> new Match.Found(merge(first, second))));
  }

  private static Optional<RotatedSlice> part(Node rotary) {
    if (!rotary.is(Rotary.ROTARY) || !rotary.operand(0).is(Movement.RESHAPE)) {
      return Optional.empty();
    }
    Node reshape = rotary.operand(0);
    Node slice = reshape.operand(0);
    if (!slice.is(Movement.SLICE)) {
      return Optional.empty();
    }
    OpCall call = slice.plainCall().orElseThrow();
    List<Dim> shape = reshape.type().shape();
    return Lists.range(0, shape.size() - 1).stream()
        .filter(axis -> Dim.product(Lists.from(shape, axis)).equals(slice.type().size(-1)))
        .reduce((outer, inner) -> inner)
        .map(axis -> new RotatedSlice(rotary, reshape, slice, axis))
        .filter(
            part ->
                call.get(Attributes.AXIS) == slice.type().rank() - 1
                    && call.get(Movement.STEP) == 1)
        .filter(MergeRotaries::sharesAnglesAmongHeads);
  }

  private static boolean sharesAnglesAmongHeads(RotatedSlice part) {
    int rank = part.rotary.type().rank();
    return part.resultAxis() < rank - 1
        && Lists.from(part.rotary.operands(), 1).stream()
            .allMatch(
                angles -> Dim.toRank(angles.type().shape(), rank).get(part.resultAxis()).is(1));
  }

  private static Patch merge(RotatedSlice first, RotatedSlice second) {
    Dim features = first.slice.type().size(-1).plus(second.slice.type().size(-1));
    Node both =
        Node.call(
            first.slice.plainCall().orElseThrow().with(Attributes.SIZE, features),
            first.slice.operand(0));
    TensorType heads =
        first.reshape.type().withSize(first.headAxis, first.heads().plus(second.heads()));
    Node rotary =
        Node.call(
            first.rotary.plainCall().orElseThrow(),
            Node.call(OpCall.reshape(heads.shape()), both),
            first.rotary.operand(1),
            first.rotary.operand(2));
    OpCall slice = OpCall.of(Movement.SLICE).with(Attributes.AXIS, first.resultAxis());
    Map<Node, Node> results = new LinkedHashMap<>();
    results.put(first.rotary, Node.call(slice.with(Attributes.SIZE, first.heads()), rotary));
    results.put(
        second.rotary,
        Node.call(
            slice.with(Movement.START, first.heads()).with(Attributes.SIZE, second.heads()),
            rotary));
    return new Patch(
        results, List.of(first.reshape, first.slice, second.reshape, second.slice), List.of());
  }
}
