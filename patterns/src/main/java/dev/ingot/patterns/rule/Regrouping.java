package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.view.Permutation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A reshape of a transposition, restated as a transposition of a reshape. That is possible if the
 * reshape splits axes, adds or drops axes of size 1, or joins axes that were neighbours before.
 *
 * @param shape what to reshape the transposition's operand to
 * @param perm how to transpose that
 */
record Regrouping(List<Dim> shape, List<Integer> perm) {
  /** Restates {@code reshape}, if it reads a transposition and that is possible. */
  static Optional<Regrouping> of(Node reshape) {
    if (!reshape.is(Movement.RESHAPE) || !reshape.operand(0).is(Movement.TRANSPOSE)) {
      return Optional.empty();
    }
    Node transpose = reshape.operand(0);
    List<Dim> source = transpose.operand(0).type().shape();
    List<Dim> target = reshape.type().shape();
    List<Integer> read =
        transpose.plainCall().orElseThrow().get(Movement.PERM).stream()
            .filter(axis -> !source.get(axis).is(1))
            .toList();
    return origins(source, read, target)
        .map(
            origins -> {
              List<Integer> order =
                  Lists.range(0, target.size()).stream()
                      .sorted(Comparator.comparing(origins::get))
                      .toList();
              return new Regrouping(
                  Lists.pick(target, order), Permutation.of(order).inverse().toList());
            });
  }

  /**
   * Pairs runs of the source's axes, in the order in which they are {@code read}, with runs of the
   * target's that hold as many elements. Returns, for each target axis, where its run starts.
   */
  private static Optional<List<Integer>> origins(
      List<Dim> source, List<Integer> read, List<Dim> target) {
    List<Integer> stored = read.stream().sorted().toList();
    List<Integer> origins = new ArrayList<>();
    int next = 0;
    int origin = -1;
    Dim taken = Dim.ONE;
    Dim given = Dim.ONE;
    for (Dim size : target) {
      boolean startsRun = taken.equals(given);
      given = given.times(size);
      for (; taken.dividedExactly(given).isEmpty(); next++, startsRun = false) {
        if (next == read.size()
            || (!startsRun
                && stored.indexOf(read.get(next)) != stored.indexOf(read.get(next - 1)) + 1)) {
          return Optional.empty();
        }
        origin = startsRun ? read.get(next) : origin;
        taken = taken.times(source.get(read.get(next)));
      }
      origins.add(origin);
    }
    return taken.equals(given) && next == read.size() ? Optional.of(origins) : Optional.empty();
  }
}
