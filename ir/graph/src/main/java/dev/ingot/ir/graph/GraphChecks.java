package dev.ingot.ir.graph;

import dev.ingot.ir.type.Requirement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Keeps requirements in a graph whose nodes may no longer imply them. */
public final class GraphChecks {
  private GraphChecks() {}

  /** Makes a {@linkplain Graph#checks check} of each requirement that the graph lacks. */
  public static void addMissing(Graph graph, List<Requirement> required) {
    if (!required.isEmpty()) {
      Set<Requirement> present = new HashSet<>();
      graph.requirements().forEach(check -> present.add(check.bare()));
      required.stream().filter(check -> present.add(check.bare())).forEach(graph::addCheck);
    }
  }
}
