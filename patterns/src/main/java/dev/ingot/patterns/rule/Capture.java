package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.AttributeValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a match has bound so far. It is immutable, so that the matcher backtracks for free.
 *
 * @param rest the operands that {@code ...} stands for
 * @param matched the nodes whose definitions the pattern has looked into, the root first
 * @param flaw the one detail in which a near miss differs from the pattern
 */
record Capture(
    Map<String, Node> values,
    Map<String, AttributeValue> attributes,
    List<Node> rest,
    List<Node> matched,
    Optional<String> flaw) {

  static final Capture EMPTY =
      new Capture(Map.of(), Map.of(), List.of(), List.of(), Optional.empty());

  Node value(String name) {
    return Objects.requireNonNull(values.get(name));
  }

  AttributeValue attribute(String name) {
    return Objects.requireNonNull(attributes.get(name));
  }

  Stream<Capture> bind(String name, Node node) {
    return extend(values, name, node)
        .map(more -> new Capture(more, attributes, rest, matched, flaw));
  }

  Stream<Capture> bind(String name, AttributeValue value) {
    return extend(attributes, name, value)
        .map(more -> new Capture(values, more, rest, matched, flaw));
  }

  Capture withRest(List<Node> operands) {
    return new Capture(values, attributes, List.copyOf(operands), matched, flaw);
  }

  Capture matching(List<Node> nodes) {
    return new Capture(values, attributes, rest, Lists.concat(matched, nodes), flaw);
  }

  /** Notes a flaw. A second one is no longer a near miss. */
  Stream<Capture> flawed(String cause) {
    return flaw.isPresent()
        ? Stream.empty()
        : Stream.of(new Capture(values, attributes, rest, matched, Optional.of(cause)));
  }

  private static <T> Stream<Map<String, T>> extend(Map<String, T> bound, String name, T value) {
    if (bound.containsKey(name)) {
      return value.equals(bound.get(name)) ? Stream.of(bound) : Stream.empty();
    }
    Map<String, T> more = new HashMap<>(bound);
    more.put(name, value);
    return Stream.of(more);
  }
}
