package dev.ingot.patterns.rule;

import static dev.ingot.patterns.Remark.quote;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds every way in which a pattern fits at a node. It recurses on the pattern, never the graph.
 */
final class Matcher {
  /** How far, relative to a rounded number in a pattern, a constant may be from it. */
  private static final double CLOSENESS = 1e-5;

  /** From here on every float is whole, however it was rounded. */
  private static final double WHOLE_FLOATS = 1 << 23;

  /** A pattern of this many calls that fits but for one number was probably meant to fit. */
  private static final int MIN_CALLS_OF_NEAR_MISS = 3;

  private final boolean reportsWrongNumbers;

  private final Rule rule;
  private final Node root;
  private int comparisons;

  private Matcher(Rule rule, Node root) {
    this.reportsWrongNumbers = rule.pattern().calls() >= MIN_CALLS_OF_NEAR_MISS;
    this.rule = rule;
    this.root = root;
  }

  /** Returns the matches at {@code root}, near misses included. */
  static List<Capture> match(Rule rule, Node root) {
    return new Matcher(rule, root).match(rule.pattern(), root, Capture.EMPTY).toList();
  }

  private Stream<Capture> match(Pattern pattern, Node node, Capture capture) {
    if (++comparisons > Limits.RULE_COMPARISONS) {
      throw new IngotException(
          "%s: rule %s needs more than %d comparisons at %s (%s); give it fewer operands whose order is free"
              .formatted(
                  rule.place(), rule.name(), Limits.RULE_COMPARISONS, quote(root), root.place()));
    }
    if (pattern instanceof Pattern.Any any) {
      return capture.bind(any.name(), node);
    }
    if (pattern instanceof Pattern.AnyConstant constant) {
      return node.isConstant() ? capture.bind(constant.name(), node) : Stream.empty();
    }
    if (pattern instanceof Pattern.Literal literal) {
      return literal(literal.value(), node, capture);
    }
    if (pattern instanceof Pattern.Headed headed) {
      return node.computation().filter(c -> headed.ops().contains(c.head().op())).isPresent()
          ? capture.matching(List.of(node)).bind(headed.name(), node)
          : Stream.empty();
    }
    if (pattern instanceof Pattern.Apply apply) {
      return node.plainCall().stream().flatMap(call -> apply(apply, node, call, capture));
    }
    Pattern.Nest nest = (Pattern.Nest) pattern;
    return cuts(nest.op(), node, nest.terms().size())
        .flatMap(cut -> inAnyOrder(nest.terms(), cut.terms(), capture.matching(cut.joints())));
  }

  private Stream<Capture> literal(float wanted, Node node, Capture capture) {
    if (!node.isConstant()
        || !node.type().elementCount().is(1)
        || node.type().element() == ElementType.STRING) {
      return Stream.empty();
    }
    double found = node.load().getDouble(0);
    boolean rounds = node.type().element() == ElementType.F32;
    if (rounds ? isClose(found, wanted) : found == wanted && isExact(wanted)) {
      return Stream.of(capture);
    }
    return reportsWrongNumbers
        ? capture.flawed(
            "it has %s where the rule needs %s"
                .formatted(
                    new AttributeValue.RealValue((float) found),
                    new AttributeValue.RealValue(wanted)))
        : Stream.empty();
  }

  private Stream<Capture> apply(Pattern.Apply apply, Node node, OpCall call, Capture capture) {
    List<Node> operands = node.operands();
    int count = apply.operands().size();
    if (!apply.ops().contains(call.op())
        || (apply.open() ? operands.size() < count : operands.size() != count)) {
      return Stream.empty();
    }
    Capture entered =
        (apply.open() ? capture.withRest(Lists.from(operands, count)) : capture)
            .matching(List.of(node));
    Stream<Capture> captures =
        apply.name().map(name -> entered.bind(name, node)).orElseGet(() -> Stream.of(entered));
    for (Attribute<?> attribute : call.op().signature().attributes()) {
      captures = captures.flatMap(next -> attribute(apply, attribute.name(), node, call, next));
    }
    return captures.flatMap(
        next ->
            call.op().has(Trait.COMMUTATIVE) && !apply.open()
                ? inAnyOrder(apply.operands(), operands, next)
                : inOrder(apply.operands(), operands, next));
  }

  private Stream<Capture> attribute(
      Pattern.Apply apply, String name, Node node, OpCall call, Capture capture) {
    AttributeValue found = call.find(name).orElseThrow();
    Pattern.AttributePattern setting = apply.attributes().get(name);
    if (setting instanceof Pattern.AttributePattern.Bound bound) {
      return capture.bind(bound.name(), found);
    }
    String has = "%s has %s=%s".formatted(quote(node), name, found);
    if (setting instanceof Pattern.AttributePattern.Fixed fixed) {
      if (means(call, node, name, fixed.value())
          .filter(wanted -> isClose(found, wanted, node.type().element()))
          .isPresent()) {
        return Stream.of(capture);
      }
      return reportsWrongNumbers
          ? capture.flawed(has + " where the rule needs " + fixed.value())
          : Stream.empty();
    }
    return apply.name().isPresent() || !call.attributes().containsKey(name)
        ? Stream.of(capture)
        : capture.flawed(has + ", which the rule does not provide for");
  }

  /** Returns what {@code value} would read as on this node, as axes may count from the end. */
  private static Optional<AttributeValue> means(
      OpCall call, Node node, String name, AttributeValue value) {
    try {
      OpCall changed = call.with(name, value);
      return (node.operands().isEmpty() ? changed : changed.forRank(node.operand(0).type().rank()))
          .find(name);
    } catch (TypeException outOfRange) {
      return Optional.empty();
    }
  }

  private Stream<Capture> inOrder(List<Pattern> patterns, List<Node> nodes, Capture capture) {
    return patterns.isEmpty()
        ? Stream.of(capture)
        : match(patterns.get(0), nodes.get(0), capture)
            .flatMap(next -> inOrder(Lists.from(patterns, 1), Lists.from(nodes, 1), next));
  }

  private Stream<Capture> inAnyOrder(List<Pattern> patterns, List<Node> nodes, Capture capture) {
    if (patterns.isEmpty()) {
      return Stream.of(capture);
    }
    return IntStream.range(0, nodes.size())
        .boxed()
        .flatMap(
            i -> {
              List<Node> others = new ArrayList<>(nodes);
              Node chosen = others.remove((int) i);
              return match(patterns.get(0), chosen, capture)
                  .flatMap(next -> inAnyOrder(Lists.from(patterns, 1), others, next));
            });
  }

  /** A nest of one op, seen as its {@code terms} and the calls that join them. */
  private record Grouping(List<Node> terms, List<Node> joints) {}

  /** Returns each way to see {@code node} as exactly {@code count} terms joined by {@code op}. */
  private static Stream<Grouping> cuts(Op op, Node node, int count) {
    if (count == 1) {
      return Stream.of(new Grouping(List.of(node), List.of()));
    }
    List<Grouping> cuts = new ArrayList<>();
    for (int onLeft = 1; node.is(op) && onLeft < count; onLeft++) {
      for (Grouping left : cuts(op, node.operand(0), onLeft).toList()) {
        for (Grouping right : cuts(op, node.operand(1), count - onLeft).toList()) {
          List<Node> joints =
              Lists.concat(List.of(node), Lists.concat(left.joints(), right.joints()));
          cuts.add(new Grouping(Lists.concat(left.terms(), right.terms()), joints));
        }
      }
    }
    return cuts.stream();
  }

  /** A number that was rounded to a float says too little about one of {@code f64}. */
  private static boolean isClose(AttributeValue found, AttributeValue wanted, ElementType type) {
    return (found instanceof AttributeValue.RealValue a
            && wanted instanceof AttributeValue.RealValue b)
        ? isClose(a.value(), b.value()) && (type != ElementType.F64 || isExact(b.value()))
        : found.equals(wanted);
  }

  /** Nobody rounds a whole number or a half in writing it, so what is only near one is another. */
  private static boolean isExact(double number) {
    return Math.abs(number) < WHOLE_FLOATS && 2 * number == Math.rint(2 * number);
  }

  private static boolean isClose(double found, double wanted) {
    return found == wanted
        || (!isExact(wanted)
            && Double.isFinite(wanted)
            && Math.abs(found - wanted) <= CLOSENESS * Math.abs(wanted));
  }
}
