package dev.ingot.compiler.place;

import dev.ingot.codegen.cuda.CacheAppend;
import dev.ingot.codegen.cuda.GpuKernels;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Trait;
import dev.ingot.patterns.Remark;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Says which nodes stay on the host when a model is compiled for a GPU, and why. Heavy kernels go
 * to the GPU. So do light nodes, unless they are joined to a node that must stay on the host: among
 * those, a minimum cut decides.
 */
public final class Assignment {
  private final Graph graph;
  private final Device.Cuda gpu;

  /** The reason for each node that stays on the host, but for the model's inputs and constants. */
  private final Map<Node, String> onHost = new HashMap<>();

  /**
   * Assigns the nodes of a graph without syncs.
   *
   * @param nested whether it is a subgraph, which may run so often that each transfer counts
   * @throws IngotException if a node is pinned where it cannot run
   */
  public Assignment(Graph graph, Device.Cuda gpu, boolean nested) {
    this.graph = graph;
    this.gpu = gpu;
    for (Node node : graph.nodes()) {
      if (node.computation().isPresent()) {
        reasonToStay(node).ifPresent(reason -> onHost.put(node, reason));
      } else if (!node.operands().isEmpty()
          || (nested && node.definition() instanceof Definition.Input)) {
        onHost.put(node, "branches and loops run in the generated class");
      }
    }
    for (Node node : new ByteCut(graph, undecided(), this::isOnHost).hostSide()) {
      onHost.put(node, "fewer bytes then move between the host and the GPU");
    }
  }

  /** Returns where a value is computed. Inputs and parameters start on the host. */
  Device device(Node node) {
    return isOnHost(node) ? new Device.Host() : gpu;
  }

  /** Returns a remark for each node that does work on the host. */
  public List<Remark> remarks() {
    return graph.work().stream()
        .filter(onHost::containsKey)
        .map(
            node ->
                new Remark(
                    Stage.PLACED,
                    Remark.Outcome.REJECTED,
                    0,
                    node.label(),
                    "place-on-gpu",
                    "Assignment.java",
                    Remark.quote(node) + " stays on the host: " + onHost.get(node),
                    Optional.empty(),
                    node.origin()))
        .toList();
  }

  private boolean isOnHost(Node node) {
    return node.computation().isEmpty() || onHost.containsKey(node);
  }

  private Optional<String> reasonToStay(Node node) {
    Optional<String> objection = GpuKernels.objection(node);
    Optional<Device> pin = node.site().device();
    if (pin.isEmpty()) {
      return objection;
    }
    if (pin.get() instanceof Device.Host) {
      return Optional.of("it is pinned there");
    }
    String pinned = node.place() + ": " + node + " is pinned to " + pin.get();
    if (!pin.get().equals(gpu)) {
      throw new UnsupportedException(pinned + ", but the model runs on the host and " + gpu);
    }
    if (objection.isPresent()) {
      throw new UnsupportedException(pinned + ", but " + objection.get());
    }
    return Optional.empty();
  }

  /** Returns the light nodes that a path of light nodes joins to one on the host. */
  private Set<Node> undecided() {
    Set<Node> found = new HashSet<>();
    Deque<Node> pending = new ArrayDeque<>(onHost.keySet());
    pending.removeIf(Assignment::canLieOnGpu);
    while (!pending.isEmpty()) {
      Node node = pending.pop();
      for (Node neighbour : Lists.concat(node.operands(), graph.users(node))) {
        if (!isOnHost(neighbour) && isMovable(neighbour) && found.add(neighbour)) {
          pending.push(neighbour);
        }
      }
    }
    return found;
  }

  /**
   * Branches and loops hand on tensors of floats wherever they lie, so those draw nothing to the
   * host.
   */
  private static boolean canLieOnGpu(Node node) {
    return node.definition() instanceof Control
        || (node.computation().isEmpty()
            && node.type().element() == ElementType.F32
            && !node.type().elementCount().is(1));
  }

  /** A KV cache is appended to on the GPU, where a sequence can then leave it. */
  private boolean isMovable(Node node) {
    return node.site().device().isEmpty()
        && !CacheAppend.isCandidate(graph, node)
        && !node.computation().orElseThrow().head().op().has(Trait.KERNEL);
  }
}
