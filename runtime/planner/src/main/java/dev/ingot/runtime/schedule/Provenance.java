package dev.ingot.runtime.schedule;

import dev.ingot.runtime.layout.Layout;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Why a step exists.
 *
 * @param name the name of the value that it works for, which remarks quote
 * @param label the label of that value's node, which messages quote
 * @param nodes the names of the nodes that it covers, each once
 * @param written the result in the program's axes, if the step has it merged or reordered
 */
public record Provenance(
    String name,
    String label,
    List<String> nodes,
    List<PlanRemark> remarks,
    @Nullable Layout written) {
  public static Provenance of(String name, String label) {
    return new Provenance(name, label, List.of(), List.of(), null);
  }

  /** Returns the provenance of a step that stands for this one and then {@code next}. */
  public Provenance followedBy(Provenance next) {
    return new Provenance(next.name, next.label, nodes, remarks, next.written)
        .with(next.nodes, next.remarks);
  }

  /** Returns this with its name before each decision, for a step that stands for several. */
  public Provenance naming() {
    List<PlanRemark> named = new ArrayList<>();
    for (PlanRemark remark : remarks) {
      named.add(
          remark.topic() == PlanRemark.Topic.VIEW
              ? remark
              : PlanRemark.of(remark.topic(), "`%s`: %s", name, remark.reason()));
    }
    return new Provenance(name, label, nodes, List.copyOf(named), written);
  }

  public Provenance writing(Layout result) {
    return new Provenance(name, label, nodes, remarks, result);
  }

  public Provenance with(PlanRemark remark) {
    return with(List.of(), List.of(remark));
  }

  public Provenance with(List<String> moreNodes, List<PlanRemark> moreRemarks) {
    Set<String> allNodes = new LinkedHashSet<>(nodes);
    allNodes.addAll(moreNodes);
    List<PlanRemark> allRemarks = new ArrayList<>(remarks);
    allRemarks.addAll(moreRemarks);
    return new Provenance(name, label, List.copyOf(allNodes), List.copyOf(allRemarks), written);
  }

  /** Returns the provenance of a step that a later pass adds to serve this one. */
  public Provenance serving(PlanRemark remark) {
    return new Provenance(name, label, nodes, List.of(remark), null);
  }
}
