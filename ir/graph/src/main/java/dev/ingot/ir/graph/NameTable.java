package dev.ingot.ir.graph;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Every name that a graph has had or is promised, so that no made-up name means two things. */
final class NameTable {
  private static final Pattern VERSION = Pattern.compile("\\.v\\d+$");

  private final Set<String> taken = new HashSet<>();
  private final Map<String, Integer> versions = new HashMap<>();

  void reserve(Collection<String> names) {
    taken.addAll(names);
  }

  void reserve(NameTable other) {
    reserve(other.taken);
  }

  /** Frees every name but these. */
  void retain(Collection<String> names) {
    taken.clear();
    versions.clear();
    reserve(names);
  }

  /**
   * Names a value that is computed from constants after the first, and any other after its user.
   */
  String freshFor(Node node, String user, boolean onConstants) {
    String op = node.computation().map(c -> c.head().op().mnemonic()).orElse("const");
    return fresh(
        node.operands().stream()
            .filter(operand -> onConstants && !operand.isLiteral())
            .map(Node::name)
            .findFirst()
            .orElse(user + "." + op));
  }

  /** Takes {@code wish} if it is free, and else its next version, such as {@code w.v2}. */
  String fresh(String wish) {
    String stem = VERSION.matcher(wish).replaceFirst("");
    String name = wish;
    while (!taken.add(name)) {
      name = stem + ".v" + (versions.merge(stem, 1, Integer::sum) + 1);
    }
    return name;
  }
}
