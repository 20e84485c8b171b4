package dev.ingot.compiler.place;

import dev.ingot.codegen.cuda.Estimate;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jgrapht.alg.flow.EdmondsKarpMFImpl;
import org.jgrapht.graph.DefaultWeightedEdge;
import org.jgrapht.graph.DirectedWeightedPseudograph;

/**
 * The cut between host and GPU that moves the fewest bytes in a call. A value costs its bytes once
 * if its producer and its readers are not all on one side, however many readers it has.
 */
final class ByteCut {
  private enum Side {
    HOST,
    GPU
  }

  /** The two ends of the one edge that carries a value's cost. */
  private record Gate(Node value, boolean exit) {}

  private final Graph graph;
  private final Set<Node> undecided;
  private final Predicate<Node> isOnHost;
  private final DirectedWeightedPseudograph<Object, DefaultWeightedEdge> network =
      new DirectedWeightedPseudograph<>(DefaultWeightedEdge.class);

  /** Prepares a cut through {@code undecided}. {@code isOnHost} speaks for all other nodes. */
  ByteCut(Graph graph, Set<Node> undecided, Predicate<Node> isOnHost) {
    this.graph = graph;
    this.undecided = undecided;
    this.isOnHost = isOnHost;
  }

  /** Returns the undecided nodes that go to the host. On a tie, a node goes to the GPU. */
  List<Node> hostSide() {
    // A parameter is uploaded once, so it costs a call nothing.
    List<Node> values =
        graph.nodes().stream()
            .filter(
                node ->
                    node.computation().isPresent()
                        || node.definition() instanceof Definition.Input
                        || node.definition() instanceof Definition.Result)
            .filter(
                node ->
                    undecided.contains(node)
                        || graph.users(node).stream().anyMatch(undecided::contains))
            .toList();
    double uncuttable = 1 + 2 * values.stream().mapToDouble(ByteCut::bytes).sum();
    network.addVertex(Side.HOST);
    network.addVertex(Side.GPU);
    for (Node value : values) {
      List<Object> ends = new ArrayList<>(List.of(vertex(value)));
      graph.users(value).forEach(user -> ends.add(vertex(user)));
      if (graph.isOutput(value)) {
        ends.add(Side.HOST);
      }
      connect(new Gate(value, false), new Gate(value, true), bytes(value));
      for (Object end : new LinkedHashSet<>(ends)) {
        connect(end, new Gate(value, false), uncuttable);
        connect(new Gate(value, true), end, uncuttable);
      }
    }
    EdmondsKarpMFImpl<Object, DefaultWeightedEdge> flow = new EdmondsKarpMFImpl<>(network);
    flow.calculateMinCut(Side.HOST, Side.GPU);
    return undecided.stream().filter(flow.getSourcePartition()::contains).toList();
  }

  private Object vertex(Node node) {
    return undecided.contains(node) ? node : isOnHost.test(node) ? Side.HOST : Side.GPU;
  }

  private void connect(Object from, Object to, double capacity) {
    network.addVertex(from);
    network.addVertex(to);
    network.setEdgeWeight(network.addEdge(from, to), capacity);
  }

  /** No tensor has 2³¹ elements, and the bound keeps sums of these exact. */
  private static double bytes(Node value) {
    double elements = Math.min(Estimate.of(value.type().elementCount()), Integer.MAX_VALUE);
    return Math.max(elements, 1) * value.type().element().bytes();
  }
}
