package dev.ingot.patterns.rule;

import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Op;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The left side of a rule. */
sealed interface Pattern {
  /** {@code x}: any value. A name that occurs twice must be the same value. */
  record Any(String name) implements Pattern {}

  /** {@code c:Constant}: a literal or a frozen parameter. */
  record AnyConstant(String name) implements Pattern {}

  /** {@code 0.5}: a constant of one element, close to this number. */
  record Literal(float value) implements Pattern {}

  /** {@code k:Kernel}: a node that starts with one of these ops, whatever else it has. */
  record Headed(String name, Set<Op> ops) implements Pattern {}

  /**
   * {@code f:Unary(x)}: a call without post-ops. If it has no name, the attributes that it does not
   * mention must have their defaults, since nothing could carry them over.
   *
   * @param open whether it ends in {@code ...}, for any further operands
   */
  record Apply(
      Optional<String> name,
      Set<Op> ops,
      List<Pattern> operands,
      boolean open,
      Map<String, AttributePattern> attributes)
      implements Pattern {}

  /** {@code a * b * c}: a product or a sum in any order and grouping. */
  record Nest(Op op, List<Pattern> terms) implements Pattern {}

  /** What a pattern asks of an attribute. */
  sealed interface AttributePattern {
    /** {@code pads=p}: any value. */
    record Bound(String name) implements AttributePattern {}

    /** {@code min=0}: this value. */
    record Fixed(AttributeValue value) implements AttributePattern {}
  }

  /** Counts the calls that this matches. */
  default int calls() {
    if (this instanceof Apply apply) {
      return 1 + apply.operands().stream().mapToInt(Pattern::calls).sum();
    }
    return this instanceof Nest nest
        ? nest.terms().size() - 1 + nest.terms().stream().mapToInt(Pattern::calls).sum()
        : 0;
  }

  /** Returns the ops that a match can start with, if this is a call. */
  default Set<Op> roots() {
    return this instanceof Apply apply
        ? apply.ops()
        : this instanceof Nest nest ? Set.of(nest.op()) : Set.of();
  }
}
