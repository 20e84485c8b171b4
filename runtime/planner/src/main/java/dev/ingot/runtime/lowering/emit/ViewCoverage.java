package dev.ingot.runtime.lowering.emit;

import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.schedule.PlanRemark;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Hands each view node, such as a reshape, to the first step that reads through it. */
public final class ViewCoverage {
  private final Journal journal;
  private final List<Program.ViewNode> views;
  private final Map<Value, List<String>> uncovered = new HashMap<>();
  private final Set<Value> visited = new HashSet<>();

  public ViewCoverage(Program program, Journal journal) {
    this.journal = journal;
    this.views = program.views();
    for (Program.ViewNode view : views) {
      uncovered.putIfAbsent(view.value(), new ArrayList<>());
      Objects.requireNonNull(uncovered.get(view.value())).add(view.name());
    }
  }

  /** Covers the views that lead to {@code operand}, from the innermost out. */
  public void read(Value operand) {
    if (uncovered.isEmpty()) {
      return;
    }
    List<Value> path = new ArrayList<>();
    for (Value next = operand; visited.add(next); ) {
      path.add(next);
      next = next.origin() instanceof ValueSource.Viewed view ? view.base() : next;
    }
    for (int i = path.size() - 1; i >= 0; i--) {
      cover(path.get(i));
    }
  }

  /** Covers the views that nothing has read. */
  public void finish() {
    for (Program.ViewNode view : views) {
      cover(view.value());
    }
  }

  private void cover(Value value) {
    for (String name : Objects.requireNonNullElse(uncovered.remove(value), List.<String>of())) {
      journal.cover(
          name, PlanRemark.of(PlanRemark.Topic.VIEW, "`%s` has no step of its own", name));
    }
  }
}
