package dev.ingot.compiler.place;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Subgraphs;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.op.Placement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/** Puts a sync wherever a value changes its home, one for all the readers on the other side. */
public final class Syncs {
  private static final Device HOST = new Device.Host();

  private final Graph graph;
  private final Assignment assignment;
  private final Graph placed;

  /** What stands for a node of the old graph on a device. */
  private record NodeOnDevice(Node node, Device device) {}

  private final Map<NodeOnDevice, Node> copies = new HashMap<>();

  private Syncs(Graph graph, Assignment assignment) {
    this.graph = graph;
    this.assignment = assignment;
    this.placed = new Graph(graph.name());
  }

  /**
   * Returns the graph with a device on each computed node, and with its syncs. Of a value that is
   * on both sides, the host's keeps the name, and the GPU's ends in {@code .cuda}.
   */
  public static Graph insert(Graph graph, Assignment assignment) {
    Syncs syncs = new Syncs(graph, assignment);
    Graph placed = syncs.placed;
    placed.setPrecision(graph.precision());
    placed.reserveNames(graph);
    graph.checks().forEach(placed::addCheck);
    graph.inputs().forEach(syncs::place);
    graph.nodes().stream()
        .filter(node -> !node.isLiteral() && !(node.definition() instanceof Definition.Input))
        .forEach(syncs::place);
    graph.outputs().forEach(output -> placed.addOutput(syncs.on(HOST, output)));
    Verifier.verifyPlacement(placed);
    return placed;
  }

  /** Takes the syncs out of a graph that was placed before. Its devices remain, as pins. */
  public static Graph remove(Graph graph) {
    return without(graph, node -> node.is(Placement.SYNC));
  }

  /**
   * Tells whether {@code graph} has syncs for an offload, as those that release 0.1 stored may. The
   * planner schedules such transfers from the options alone.
   */
  public static boolean offloadsParameters(Graph graph) {
    return graph.nodes().stream().anyMatch(Syncs::isOffload);
  }

  /** Returns a graph for the CPU without the syncs of {@link #offloadsParameters}. */
  public static Graph removeOffload(Graph graph) {
    return offloadsParameters(graph) ? without(graph, Syncs::isOffload) : graph;
  }

  /** A parameter that passes the disk is offloaded, and so is one that each call sends to a GPU. */
  private static boolean isOffload(Node node) {
    boolean offloaded = false;
    Node source = node;
    for (; source.is(Placement.SYNC); source = source.operand(0)) {
      Device home = source.site().deviceOrHost();
      offloaded |=
          home instanceof Device.Disk || (home instanceof Device.Cuda && !source.site().once());
    }
    return offloaded && source.definition() instanceof Definition.Parameter;
  }

  private static Graph without(Graph graph, Predicate<Node> unwanted) {
    Graph plain = graph.copy();
    List<Node> syncs = plain.nodes().stream().filter(unwanted).toList();
    for (Node sync : syncs) {
      if (plain.contains(sync)) {
        plain.replace(Map.of(sync, sync.operand(0)));
      }
    }
    if (!syncs.isEmpty()) {
      plain.releaseUnusedNames();
    }
    return Subgraphs.rewrite(plain, (inner, symbols) -> without(inner, unwanted));
  }

  private void place(Node node) {
    Device device = assignment.device(node);
    Node made =
        node.withOperands(node.operands().stream().map(operand -> on(device, operand)).toList());
    boolean leaves =
        !device.equals(HOST)
            && (graph.isOutput(node)
                || graph.users(node).stream()
                    .anyMatch(user -> assignment.device(user).equals(HOST)));
    String name = leaves ? gpuName(node) : node.name();
    String label = node.label().equals(node.name()) ? name : node.label();
    Site site =
        node.computation().isPresent() ? new Site(Optional.of(device), false) : Site.DEFAULT;
    copies.put(new NodeOnDevice(node, device), placed.add(name, label, made, site, node.origin()));
  }

  private Node on(Device device, Node node) {
    if (node.isLiteral()) {
      return node.withOperands(List.of());
    }
    Node copy = copies.get(new NodeOnDevice(node, device));
    if (copy == null) {
      Node source =
          Objects.requireNonNull(copies.get(new NodeOnDevice(node, assignment.device(node))));
      String name = device.equals(HOST) ? node.name() : gpuName(node);
      Site site = new Site(Optional.of(device), node.definition() instanceof Definition.Parameter);
      copy = placed.add(name, name, Node.call(Placement.SYNC, source), site, Origin.NONE);
      copies.put(new NodeOnDevice(node, device), copy);
    }
    return copy;
  }

  private String gpuName(Node node) {
    return placed.freshName(node.name() + ".cuda");
  }
}
