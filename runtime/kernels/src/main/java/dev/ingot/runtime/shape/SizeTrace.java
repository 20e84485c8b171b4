package dev.ingot.runtime.shape;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Records the arithmetic and the comparisons on symbolic sizes while one call is planned. Any call
 * for which they come out alike would get the same decisions, and so can use that plan.
 */
public final class SizeTrace {
  private final List<SizeTerm> terms = new ArrayList<>();
  private final List<Predicate<SizeValues>> decisions = new ArrayList<>();
  private final Map<Expression, SymInt> expressions = new HashMap<>();

  /** An operand is the index of a term, or with index -1 a constant. */
  private record Expression(
      SizeOperator operator, int left, long leftValue, int right, long rightValue) {}

  /** Returns a symbol for the size of an axis of an input, which is {@code size} in this call. */
  public SymInt symbol(int input, int axis, long size) {
    SymInt symbol = add(size, new SizeTerm.Symbol(input, axis));
    // Empty and broadcasting axes change most decisions, so they get plans of their own.
    return symbol.exceeds(1) ? symbol : SymInt.of(symbol.longValue());
  }

  /** Returns all that has been required of the sizes so far. */
  public Guards guards() {
    List<SizeTerm> snapshots = new ArrayList<>();
    for (SizeTerm term : terms) {
      snapshots.add(term.snapshot());
    }
    return new Guards(snapshots, List.copyOf(decisions));
  }

  SymInt apply(SizeOperator operator, SymInt left, SymInt right) {
    Expression expression =
        new Expression(operator, index(left), left.recorded(), index(right), right.recorded());
    SymInt result = expressions.get(expression);
    if (result == null) {
      result =
          add(
              operator.apply(left.recorded(), right.recorded()),
              new SizeTerm.Computed(operator, left, right));
      expressions.put(expression, result);
    }
    return result;
  }

  <T> T decide(Function<SizeValues, T> decision) {
    T outcome = decision.apply(SizeValues.RECORDED);
    decisions.add(sizes -> outcome.equals(decision.apply(sizes)));
    return outcome;
  }

  private SymInt add(long value, SizeTerm.SizeDefinition definition) {
    SizeTerm term = new SizeTerm(this, terms.size(), definition);
    terms.add(term);
    return new SymInt(value, term);
  }

  private static int index(SymInt size) {
    SizeTerm term = size.term();
    return term == null ? -1 : term.index();
  }
}
