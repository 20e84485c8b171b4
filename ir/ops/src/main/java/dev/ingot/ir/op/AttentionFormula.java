package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;

/** An attention in plain ops, which give its value, its gradients and its export. */
final class AttentionFormula {
  private final Scoring scoring;
  private final List<Formula> operands;
  private final Formula q;
  private final Formula k;
  private final Formula v;
  private final Formula capped;
  private final Optional<Formula> band;
  private final Optional<Formula> mask;
  private final Formula weights;

  AttentionFormula(OpCall attention, List<Formula> operands) {
    this.operands = operands;
    scoring = Scoring.of(attention);
    q = operands.get(0);
    k = repeated(operands.get(1));
    v = repeated(operands.get(2));
    mask = operands.size() > 3 ? Optional.of(operands.get(3)) : Optional.empty();
    band = band();
    float cap = scoring.softcap();
    Formula scaled = q.then(Matmul.MATMUL, k.matrixTransposed()).times(scoring.scale());
    capped = cap > 0 ? scaled.over(Formula.of(cap)).then(Unary.TANH).times(cap) : scaled;
    Formula scores = selected(selected(capped, band, scoring.fill()), selection(), scoring.fill());
    if (mask.isPresent() && selection().isEmpty()) {
      scores = scores.plus(mask.get());
    }
    Formula softmax = scores.along(Normalization.SOFTMAX, q.rank() - 1);
    weights =
        scoring.nanToZero()
            ? softmax.then(Binary.EQUAL, softmax).then(Conversion.WHERE, softmax, Formula.of(0))
            : softmax;
  }

  Formula result() {
    return weights.then(Matmul.MATMUL, v);
  }

  /** Returns the gradient of one operand, given that of the result. */
  Formula gradient(int target, Formula g) {
    if (target == 2) {
      return summedOverGroups(weights.matrixTransposed().then(Matmul.MATMUL, g), operands.get(2));
    }
    Formula ofMasked =
        Normalization.throughSoftmax(
            g.then(Matmul.MATMUL, v.matrixTransposed()), weights, q.rank() - 1);
    if (target == 3) {
      return ofMasked;
    }
    Formula ofScores = selected(selected(ofMasked, selection(), 0), band, 0);
    if (scoring.softcap() > 0) {
      ofScores = ofScores.times(capped.over(Formula.of(scoring.softcap())).squared().from(1));
    }
    return target == 0
        ? ofScores.then(Matmul.MATMUL, k).times(scoring.scale())
        : summedOverGroups(
            ofScores.matrixTransposed().then(Matmul.MATMUL, q).times(scoring.scale()),
            operands.get(1));
  }

  private Optional<Formula> selection() {
    return mask.filter(given -> given.element() == ElementType.BOOL);
  }

  private static Formula selected(Formula x, Optional<Formula> visible, float otherwise) {
    return visible.map(shown -> shown.then(Conversion.WHERE, x, Formula.of(otherwise))).orElse(x);
  }

  /** Returns for each query and key whether their positions let the one see the other. */
  private Optional<Formula> band() {
    if (!scoring.isBanded()) {
      return Optional.empty();
    }
    Dim queries = q.size(-2);
    Dim keys = k.size(-2);
    Formula distance =
        Formula.iota(queries)
            .plus(integer(keys.minus(queries)))
            .reshaped(List.of(queries, Dim.ONE))
            .minus(Formula.iota(keys));
    Formula earlier = distance.then(Binary.GREATER_OR_EQUAL, integer(Dim.ZERO));
    Formula near = distance.then(Unary.ABS).then(Binary.LESS, integer(Dim.of(scoring.window())));
    return Optional.of(
        scoring.window() == 0 ? earlier : scoring.causal() ? earlier.then(Binary.AND, near) : near);
  }

  private static Formula integer(Dim value) {
    return Formula.of(value, ElementType.I64);
  }

  /** Repeats each head of keys or values for the heads of queries that share it. */
  private Formula repeated(Formula x) {
    long group = Matmul.group(q.shape(), x.shape());
    return group == 1
        ? x
        : x.reshaped(inGroups(x, 1))
            .expanded(inGroups(x, group))
            .reshaped(Lists.concat(Lists.dropLast(q.shape(), 2), lastTwo(x)));
  }

  private Formula summedOverGroups(Formula gradient, Formula operand) {
    long group = Matmul.group(q.shape(), operand.shape());
    return group == 1
        ? gradient
        : gradient
            .reshaped(inGroups(operand, group))
            .along(Reduce.REDUCE_SUM, 1)
            .reshaped(operand.shape());
  }

  /** Returns the shape {@code [matrices, group, rows, columns]}. */
  private static List<Dim> inGroups(Formula x, long group) {
    return Lists.concat(
        List.of(Dim.product(Lists.dropLast(x.shape(), 2)), Dim.of(group)), lastTwo(x));
  }

  private static List<Dim> lastTwo(Formula x) {
    return Lists.from(x.shape(), x.rank() - 2);
  }
}
