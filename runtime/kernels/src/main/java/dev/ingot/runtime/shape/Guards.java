package dev.ingot.runtime.shape;

import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The range of sizes that a plan serves: those that repeat all outcomes of a {@link SizeTrace}. */
public final class Guards {
  /** Those of a plan without symbols. */
  public static final Guards NONE = new Guards(List.of(), List.of());

  private final List<SizeTerm> terms;
  private final List<Predicate<SizeValues>> decisions;
  private final boolean[] varying;

  Guards(List<SizeTerm> terms, List<Predicate<SizeValues>> decisions) {
    this.terms = terms;
    this.decisions = decisions;
    varying = new boolean[terms.size()];
    for (SizeTerm term : terms) {
      varying[term.index()] =
          !term.isPinned()
              && (!(term.definition() instanceof SizeTerm.Computed computed)
                  || varies(computed.left())
                  || varies(computed.right()));
    }
  }

  /** Computes all sizes for a call with {@code inputs}, unless it is out of range. */
  public Optional<SizeValues> evaluate(Tensor[] inputs) {
    long[] values = new long[terms.size()];
    SizeValues sizes =
        size -> {
          SizeTerm term = size.term();
          return term == null ? size.recorded() : values[term.index()];
        };
    // A divisor comes before its quotient, so its guard has refused a zero by then.
    for (int i = 0; i < values.length; i++) {
      SizeTerm term = terms.get(i);
      if (term.definition() instanceof SizeTerm.Symbol symbol) {
        values[i] = inputs[symbol.input()].size(symbol.axis());
      } else if (term.definition() instanceof SizeTerm.Computed computed) {
        values[i] =
            computed.operator().apply(sizes.of(computed.left()), sizes.of(computed.right()));
      }
      if (!term.allows(values[i])) {
        return Optional.empty();
      }
    }
    for (Predicate<SizeValues> decision : decisions) {
      if (!decision.test(sizes)) {
        return Optional.empty();
      }
    }
    return Optional.of(sizes);
  }

  /** Tells whether {@code size} may differ between calls that are in range. */
  public boolean varies(SymInt size) {
    SizeTerm term = size.term();
    return term != null && varying[term.index()];
  }

  /** Tells whether any size {@link #varies}. */
  public boolean leaveAnyFree() {
    for (boolean free : varying) {
      if (free) {
        return true;
      }
    }
    return false;
  }
}
