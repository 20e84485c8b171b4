package dev.ingot.patterns.rule;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Trait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Decides whether one pattern applies wherever another does. It errs toward no: a looser pattern
 * that swallows a different set of calls may be refused where the other is not.
 */
final class Subsumption {
  /** Past this many comparisons, the answer is no. Orders of operands multiply. */
  private static final int MAX_COMPARISONS = 5000;

  private int comparisons;

  private Subsumption() {}

  static boolean covers(Pattern general, Pattern specific) {
    return new Subsumption().cover(general, specific, Map.of()).isPresent();
  }

  /** {@code bound} maps each variable of the general pattern to what it has stood for. */
  private Optional<Map<String, Object>> cover(
      Pattern general, Pattern specific, Map<String, Object> bound) {
    if (++comparisons > MAX_COMPARISONS) {
      return Optional.empty();
    }
    if (general instanceof Pattern.Any any) {
      return bind(any.name(), specific, bound);
    }
    if (general instanceof Pattern.AnyConstant constant
        && (specific instanceof Pattern.AnyConstant || specific instanceof Pattern.Literal)) {
      return bind(constant.name(), specific, bound);
    }
    if (general instanceof Pattern.Headed headed
        && specific instanceof Pattern.Headed other
        && headed.ops().containsAll(other.ops())) {
      return bind(headed.name(), specific, bound);
    }
    if (general instanceof Pattern.Nest a
        && specific instanceof Pattern.Nest b
        && a.op() == b.op()) {
      return coverAll(a.terms(), b.terms(), true, bound);
    }
    if (general instanceof Pattern.Apply a
        && specific instanceof Pattern.Nest b
        && a.ops().contains(b.op())) {
      return coverAll(a.operands(), b.terms(), true, bound);
    }
    if (general instanceof Pattern.Apply a && specific instanceof Pattern.Apply b) {
      return coverCall(a, b, bound);
    }
    return general instanceof Pattern.Literal && general.equals(specific)
        ? Optional.of(bound)
        : Optional.empty();
  }

  private Optional<Map<String, Object>> coverCall(
      Pattern.Apply general, Pattern.Apply specific, Map<String, Object> bound) {
    boolean allowsAttributes =
        general.name().isPresent()
            || (specific.name().isEmpty()
                && general.attributes().keySet().containsAll(specific.attributes().keySet()));
    if (!general.ops().containsAll(specific.ops())
        || general.open() != specific.open()
        || !allowsAttributes) {
      return Optional.empty();
    }
    Optional<Map<String, Object>> result =
        general.name().map(name -> bind(name, specific, bound)).orElse(Optional.of(bound));
    for (var entry : general.attributes().entrySet()) {
      Pattern.AttributePattern other = specific.attributes().get(entry.getKey());
      if (entry.getValue() instanceof Pattern.AttributePattern.Bound variable) {
        result =
            result.flatMap(
                next -> bind(variable.name(), other == null ? new Object() : other, next));
      } else if (!entry.getValue().equals(other)) {
        return Optional.empty();
      }
    }
    boolean commutes = specific.ops().stream().allMatch(op -> op.has(Trait.COMMUTATIVE));
    return result.flatMap(
        next -> coverAll(general.operands(), specific.operands(), commutes, next));
  }

  private Optional<Map<String, Object>> coverAll(
      List<Pattern> general, List<Pattern> specific, boolean anyOrder, Map<String, Object> bound) {
    if (general.size() != specific.size()) {
      return Optional.empty();
    }
    Optional<Map<String, Object>> result =
        general.isEmpty() ? Optional.of(bound) : Optional.empty();
    for (int i = 0; result.isEmpty() && i < (anyOrder ? specific.size() : 1); i++) {
      List<Pattern> others = new ArrayList<>(specific);
      result =
          cover(general.get(0), others.remove(i), bound)
              .flatMap(next -> coverAll(Lists.from(general, 1), others, anyOrder, next));
    }
    return result;
  }

  /** Two parts of a pattern are surely the same value only if they have the same name. */
  private static Optional<Map<String, Object>> bind(
      String name, Object part, Map<String, Object> bound) {
    Object identity =
        part instanceof Pattern pattern ? nameOf(pattern).orElseGet(Object::new) : part;
    Map<String, Object> more = new HashMap<>(bound);
    return more.computeIfAbsent(name, any -> identity).equals(identity)
        ? Optional.of(more)
        : Optional.empty();
  }

  private static Optional<Object> nameOf(Pattern pattern) {
    if (pattern instanceof Pattern.Any any) {
      return Optional.of(any.name());
    }
    if (pattern instanceof Pattern.AnyConstant constant) {
      return Optional.of(constant.name());
    }
    if (pattern instanceof Pattern.Headed headed) {
      return Optional.of(headed.name());
    }
    return pattern instanceof Pattern.Apply apply
        ? apply.name().map(Object.class::cast)
        : Optional.empty();
  }
}
