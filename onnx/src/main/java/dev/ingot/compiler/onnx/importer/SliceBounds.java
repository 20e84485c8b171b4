package dev.ingot.compiler.onnx.importer;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Learns which slices lie within their axis in any call that succeeds, so that the next attempt to
 * import the model need not clamp them.
 *
 * <p>GPT-2 takes its causal mask as {@code buffer[past:total, :total]}. Clamped to the buffer, the
 * rows could be a single one that broadcasts, and no attention would be recognised. But the columns
 * must be as many as the keys, which shows that {@code total} fits the buffer.
 */
public final class SliceBounds {
  /** The end of a slice and the length of its axis, in the graph that has these outputs. */
  private record SliceEnd(List<String> graph, Dim end, Dim length) {}

  /** Only slices with an offset are watched. Clamping any other leaves a simple size. */
  private final Set<SliceEnd> watched = new HashSet<>();

  private final Set<SliceEnd> fitting = new HashSet<>();
  private List<String> graph = List.of();
  private boolean learnt;

  /** Tells whether the slice from {@code start} up to {@code end} is known to fit its axis. */
  public boolean fits(Dim start, Dim end, Dim length) {
    SliceEnd slice = new SliceEnd(graph, end, length);
    if (length.isConstant() && !start.isConstant()) {
      watched.add(slice);
    }
    return fitting.contains(slice);
  }

  /** Imports a branch or a loop's body. What it requires holds only there, as it may not run. */
  void within(List<String> outputs, Runnable subgraph) {
    List<String> outer = graph;
    graph = outputs;
    try {
      subgraph.run();
    } finally {
      graph = outer;
    }
  }

  /** Learns from a new node that needs {@code min(end, length)} to equal {@code end}. */
  void observe(Node node) {
    if (watched.isEmpty()) {
      return;
    }
    for (Requirement required : node.requirements()) {
      for (SliceEnd slice : watched) {
        if (slice.graph.equals(graph) && proves(required, slice)) {
          learnt |= fitting.add(slice);
        }
      }
    }
  }

  /** Tells whether something was learnt since the last time, so that another import is simpler. */
  boolean takeLearnt() {
    boolean answer = learnt;
    learnt = false;
    return answer;
  }

  private static boolean proves(Requirement required, SliceEnd slice) {
    return required.relation() == Requirement.Relation.EQUAL
        && List.of(slice.end, slice.end.min(slice.length))
            .containsAll(List.of(required.left(), required.right()));
  }
}
