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
