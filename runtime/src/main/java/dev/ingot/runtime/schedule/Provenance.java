package dev.ingot.runtime.schedule;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Why a step exists.
 *
 * @param label the label of the kernel that it works for, which messages quote
 * @param nodes the names of the nodes that it covers, each once
 */
public record Provenance(String label, List<String> nodes, List<Remark> remarks) {
  /** Returns the provenance of a step that stands for this one and then {@code next}. */
  public Provenance followedBy(Provenance next) {
    return new Provenance(next.label, nodes, remarks).with(next.nodes, next.remarks);
  }

  public Provenance with(Remark remark) {
    return with(List.of(), List.of(remark));
  }

  public Provenance with(List<String> moreNodes, List<Remark> moreRemarks) {
    Set<String> allNodes = new LinkedHashSet<>(nodes);
    allNodes.addAll(moreNodes);
    List<Remark> allRemarks = new ArrayList<>(remarks);
    allRemarks.addAll(moreRemarks);
    return new Provenance(label, List.copyOf(allNodes), List.copyOf(allRemarks));
  }

  /** Returns the provenance of a step that a later pass adds to serve this one. */
  public Provenance serving(Remark remark) {
    return new Provenance(label, nodes, List.of(remark));
  }
}
