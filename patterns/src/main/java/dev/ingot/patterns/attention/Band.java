package dev.ingot.patterns.attention;

import static dev.ingot.patterns.attention.MaskAlgebra.isNumber;
import static dev.ingot.patterns.attention.MaskAlgebra.numberOf;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.op.Unary;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;

/**
 * The causal or sliding-window part of a mask, as the attributes of {@link Scoring} state it.
 *
 * @param rest the mask that applies besides
 */
record Band(boolean causal, int window, float fill, Node rest) {

  /** Finds the band of a mask. {@code fill} is what it selects, if it is a {@code bool} one. */
  static Optional<Band> of(MaskByDistance mask, float fill) {
    NavigableSet<Long> steps = mask.steps();
    Node inside = mask.at(0);
    Optional<Long> first =
        steps.headSet(0L, true).descendingSet().stream()
            .filter(step -> mask.at(step - 1) != inside)
            .findFirst();
    Optional<Long> end =
        steps.tailSet(0L, false).stream().filter(step -> mask.at(step) != inside).findFirst();
    long window = end.orElse(0L);
    if (first.isEmpty()
        || (first.get() != 0 && (window == 0 || first.get() != 1 - window))
        || window > Integer.MAX_VALUE) {
      return Optional.empty();
    }
    List<Long> others = new ArrayList<>(steps.headSet(first.get(), false));
    others.add(steps.first() - 1);
    end.ifPresent(step -> others.addAll(steps.tailSet(step, true)));
    Node outside = mask.at(first.get() - 1);
    if (others.stream().anyMatch(distance -> mask.at(distance) != outside)) {
      return Optional.empty();
    }
    Band band = new Band(first.get() == 0, (int) window, fill, inside);
    return inside.type().element() == ElementType.BOOL
        ? Optional.of(band).filter(any -> isNumber(outside, 0))
        : band.ofTerm(outside);
  }

  /** Tells whether a mask changes no score. */
  static boolean isNeutral(Node mask) {
    return isNumber(mask, mask.type().element() == ElementType.BOOL ? 1 : 0);
  }

  OpCall applyTo(OpCall attention) {
    return attention
        .with(Scoring.CAUSAL, causal)
        .with(Scoring.WINDOW, window)
        .with(Matmul.FILL, fill);
  }

  /**
   * Takes the fill from the term that is added outside the band, which must absorb the score. An
   * attention adds the rest there too, so that must be what the mask does, or make no difference.
   */
  private Optional<Band> ofTerm(Node outside) {
    for (int i = 0; i < 2 && outside.is(Binary.ADD); i++) {
      if (outside.operand(1 - i) == rest) {
        return overwhelming(outside.operand(i)).map(low -> with(low, rest));
      }
    }
    return overwhelming(outside)
        .flatMap(
            low ->
                low == Float.NEGATIVE_INFINITY || isNeutral(rest)
                    ? Optional.of(with(low, rest))
                    : restAsSelection(low).map(visible -> with(low, visible)));
  }

  private Optional<Node> restAsSelection(float low) {
    if (rest.is(Conversion.WHERE)
        && isNumber(rest.operand(1), 0)
        && isNumber(rest.operand(2), low)) {
      return Optional.of(rest.operand(0));
    }
    if (rest.is(Conversion.WHERE)
        && isNumber(rest.operand(1), low)
        && isNumber(rest.operand(2), 0)) {
      return Optional.of(Node.call(Unary.NOT, rest.operand(0)));
    }
    return Optional.empty();
  }

  private Band with(float newFill, Node newRest) {
    return new Band(causal, window, newFill, newRest);
  }

  private static Optional<Float> overwhelming(Node term) {
    return numberOf(term).map(Double::floatValue).filter(low -> low <= Scoring.OVERWHELMING);
  }
}
