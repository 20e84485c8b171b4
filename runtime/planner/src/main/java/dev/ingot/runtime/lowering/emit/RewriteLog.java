package dev.ingot.runtime.lowering.emit;

import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.schedule.PlanRemark;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the passes over a program have done to its nodes, for the steps that those get later. */
public final class RewriteLog {
  private final Map<String, List<PlanRemark>> remarks = new HashMap<>();
  private final Map<String, List<String>> absorbed = new HashMap<>();

  public void remark(ProgramNode node, PlanRemark remark) {
    remarks.computeIfAbsent(node.name(), name -> new ArrayList<>()).add(remark);
  }

  /** Notes that {@code node} does the work of one that has left the program. */
  public void absorb(ProgramNode node, ProgramNode dropped) {
    absorbed.computeIfAbsent(node.name(), name -> new ArrayList<>()).add(dropped.name());
  }

  List<PlanRemark> remarksOn(String node) {
    return remarks.getOrDefault(node, List.of());
  }

  List<String> absorbedBy(String node) {
    return absorbed.getOrDefault(node, List.of());
  }
}
