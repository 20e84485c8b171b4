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
  /** A rotary embedding of a reshaped slice of a projection's features. */
  private record RotatedSlice(Node rotary, Node reshape, Node slice) {
    static Optional<RotatedSlice> of(Node rotary) {
      if (!rotary.is(Rotary.ROTARY) || !rotary.operand(0).is(Movement.RESHAPE)) {
        return Optional.empty();
      }
      Node slice = rotary.operand(0).operand(0);
      return slice
          .plainCall()
          .filter(call -> call.op() == Movement.SLICE && call.get(Movement.STEP) == 1)
          .filter(call -> call.get(Attributes.AXIS) == slice.type().rank() - 1)
          .map(call -> new RotatedSlice(rotary, rotary.operand(0), slice));
    }

    OpCall call() {
      return rotary.plainCall().orElseThrow();
    }

    Dim start() {
      return slice.plainCall().orElseThrow().get(Movement.START);
    }

    Dim features() {
      return slice.type().size(-1);
    }

    List<Node> angles() {
      return Lists.from(rotary.operands(), 1);
    }

    /** Returns for each axis of the result the one that it is of the reshape. */
    List<Integer> order() {
      List<Integer> perm = call().get(Attributes.X_PERM);
      return perm.isEmpty() ? Lists.range(0, rotary.type().rank()) : perm;
    }

    /** Returns the axis of the result that counts heads, if the features are split into such. */
    Optional<Integer> headAxis() {
      List<Dim> shape = reshape.type().shape();
      int axis = shape.size() - 2;
      while (axis > 0 && shape.get(axis).is(1) && !shape.get(shape.size() - 1).equals(features())) {
        axis--;
      }
      return axis >= 0 && Dim.product(Lists.from(shape, axis)).equals(features())
          ? Optional.of(order().indexOf(axis)).filter(this::sharesAngles)
          : Optional.empty();
    }

    private boolean sharesAngles(int axis) {
      int rank = rotary.type().rank();
      return axis < rank - 1
          && angles().stream().allMatch(x -> Dim.toRank(x.type().shape(), rank).get(axis).is(1));
    }

    /** Tells whether {@code next} is the heads that follow these, rotated alike. */
    boolean precedes(RotatedSlice next, int headAxis) {
      TensorType type = next.rotary.type();
      return next.slice.operand(0) == slice.operand(0)
          && next.rotary != rotary
          && start().plus(features()).equals(next.start())
          && angles().equals(next.angles())
          && call().get(Rotary.INTERLEAVED).equals(next.call().get(Rotary.INTERLEAVED))
          && type.rank() == rotary.type().rank()
          && rotary.type().withSize(headAxis, type.size(headAxis)).equals(type)
          && longAxes(order(), type).equals(longAxes(next.order(), type));
    }

    /** Lists a result's axes in the order of their memory. A single head may stand anywhere. */
    private static List<Integer> longAxes(List<Integer> order, TensorType result) {
      return Lists.range(0, order.size()).stream()
          .map(order::indexOf)
          .filter(axis -> !result.size(axis).is(1))
          .toList();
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
    Optional<RotatedSlice> found = RotatedSlice.of(root);
    if (found.flatMap(RotatedSlice::headAxis).isEmpty()) {
      return Stream.empty();
    }
    RotatedSlice first = found.orElseThrow();
    int axis = first.headAxis().orElseThrow();
    return graph.users(first.slice.operand(0)).stream()
        .flatMap(slice -> graph.users(slice).stream())
        .flatMap(reshape -> graph.users(reshape).stream())
        .flatMap(rotary -> RotatedSlice.of(rotary).stream())
        .filter(second -> first.precedes(second, axis))
        .map(second -> new Match.Found(merge(first, second, axis)));
  }

  private static Patch merge(RotatedSlice first, RotatedSlice second, int axis) {
    Dim before = first.rotary.type().size(axis);
    Dim after = second.rotary.type().size(axis);
    OpCall wider =
        first
            .slice
            .plainCall()
            .orElseThrow()
            .with(Attributes.SIZE, first.features().plus(second.features()));
    TensorType heads = first.reshape.type().withSize(first.order().get(axis), before.plus(after));
    Node both = Node.call(OpCall.reshape(heads.shape()), Node.call(wider, first.slice.operand(0)));
    Node rotary = Node.call(first.call(), Lists.concat(List.of(both), first.angles()));
    OpCall slice = OpCall.of(Movement.SLICE).with(Attributes.AXIS, axis);
    Map<Node, Node> results = new LinkedHashMap<>();
    results.put(first.rotary, Node.call(slice.with(Attributes.SIZE, before), rotary));
    results.put(
        second.rotary,
        Node.call(slice.with(Movement.START, before).with(Attributes.SIZE, after), rotary));
    return new Patch(
        results, List.of(first.reshape, first.slice, second.reshape, second.slice), List.of());
  }
}
