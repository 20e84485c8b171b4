package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.shape.SizeAlgebra;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.SizeGuard;
import dev.ingot.ir.type.Dim;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Decides the sizes on which a rank depends, as it does in a {@code Squeeze} without axes. Ranks
 * are static, so one case is compiled and a guard refuses the other. That is the general case, in
 * which the size is not 1, unless the rest of the model fits only the other. To find that out, a
 * failed import is tried again with its latest decision reversed.
 */
public final class RankCases {
  /** A condition on sizes, as the question whether one size is 1. In general it is not. */
  public record Condition(Dim size, boolean holdsIfOne) {
    /**
     * Restates {@code truth}, which is 0 or 1, by a size of the branches' results if it is about
     * one.
     */
    public static Condition of(Dim truth, List<Node> results, SizeAlgebra algebra) {
      for (Node result : results) {
        for (Dim size : result.type().shape()) {
          Dim isOne = algebra.equal(size, Dim.ONE);
          if (truth.equals(isOne) || truth.equals(Dim.ONE.minus(isOne))) {
            return new Condition(size, truth.equals(isOne));
          }
        }
      }
      Map<String, Dim> general = new HashMap<>();
      truth.symbols().forEach(symbol -> general.put(symbol, Dim.of(LARGE + general.size())));
      return truth.substitute(general).is(0)
          ? new Condition(truth, true)
          : new Condition(Dim.ONE.minus(truth), false);
    }
  }

  /** Symbols of about this size are in no special case. */
  private static final long LARGE = 1000;

  private static final int MAX_ATTEMPTS = 16;

  private final Map<Dim, Boolean> isOne = new HashMap<>();

  /** The sizes that are decided, the latest first. */
  private final Deque<Dim> decided = new ArrayDeque<>();

  private int attempts = 1;

  /** Tells whether {@code size} is 1 in the case that is being imported. */
  public boolean isOne(Dim size) {
    if (isOne.putIfAbsent(size, false) == null) {
      decided.push(size);
    }
    return isOne.getOrDefault(size, false);
  }

  /** Returns {@code x} behind the check that {@code size} is as it has been decided. */
  public Node guarded(Node x, Dim size, Emitter ir) {
    return ir.call(
        OpCall.of(SizeGuard.GUARD).with(Attributes.SIZE, size).with(SizeGuard.ONE, isOne(size)), x);
  }

  /** Moves on to the next case, if there is one. */
  boolean advance() {
    while (!decided.isEmpty() && isOne(decided.element())) {
      isOne.remove(decided.pop());
    }
    if (decided.isEmpty() || ++attempts > MAX_ATTEMPTS) {
      return false;
    }
    isOne.put(decided.element(), true);
    return true;
  }
}
