package dev.ingot.codegen.source;

import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Cuts a graph or a subgraph into phases. Even phases are statements of the generated class, such
 * as branches and loops. Odd ones are segments, which the runtime plans. Each node runs as early as
 * it can, so there are few segments, and the first depends on no size that the data decides.
 */
final class Segmentation {
  /** Copying so many elements into a plan costs no more than ending the plan. */
  private static final long SMALL = 4096;

  /**
   * A segment as a graph of its own.
   *
   * @param operands what its first inputs stand for
   * @param sizes the symbols that its further inputs tell it, since no operand shows them
   * @param results what its outputs stand for
   */
  record Piece(Graph graph, List<Node> operands, List<String> sizes, List<Node> results) {}

  private final Graph graph;
  private final Optional<Set<String>> changing;
  private final Map<Node, Integer> phases = new HashMap<>();
  private final List<List<Node>> members = new ArrayList<>();

  private final Map<Integer, Piece> pieces = new HashMap<>();
  private final Set<Node> uploaded = new HashSet<>();

  /**
   * What each segment that needs it makes for itself: uploads to a GPU, and the nodes that read
   * only constants and sizes.
   */
  private final Set<Node> repeatable = new HashSet<>();

  /**
   * Gives each node its phase.
   *
   * @param changing if the graph is within a loop, the sizes that change between iterations
   */
  Segmentation(Graph graph, Optional<Set<String>> changing) {
    this.graph = graph;
    this.changing = changing;
    Set<Node> sourceless = new HashSet<>();
    for (Node node : graph.nodes()) {
      int earliest = graph.prerequisites(node).stream().mapToInt(this::phase).max().orElse(0);
      boolean planned = !isStatement(node);
      int phase = earliest + (earliest + (planned ? 1 : 0)) % 2;
      phases.put(node, phase);
      while (members.size() <= phase) {
        members.add(new ArrayList<>());
      }
      members.get(phase).add(node);
      if (planned && sourceless.containsAll(node.operands())) {
        sourceless.add(node);
      }
      if (sourceless.contains(node) || (node.is(Placement.SYNC) && isOnGpu(node))) {
        repeatable.add(node);
      }
    }
    cut();
  }

  int phaseCount() {
    return members.size();
  }

  List<Node> nodes(int phase) {
    return members.get(phase);
  }

  /** Returns the segment of an odd phase, unless nothing reads what it would compute. */
  Optional<Piece> segment(int phase) {
    return Optional.ofNullable(pieces.get(phase));
  }

  /** Goes backward, since later phases tell what an earlier one must hand on. */
  private void cut() {
    Set<Node> handedOn = new HashSet<>(graph.outputs());
    for (int phase = phaseCount() - 1; phase >= 0; phase--) {
      List<Node> results = nodes(phase).stream().filter(handedOn::contains).toList();
      if (phase % 2 == 0) {
        nodes(phase).forEach(statement -> handedOn.addAll(statement.operands()));
      } else if (!results.isEmpty()) {
        Piece piece = piece(phase, results);
        pieces.put(phase, piece);
        handedOn.addAll(piece.operands());
      }
    }
  }

  private Piece piece(int phase, List<Node> results) {
    Predicate<Node> isGiven = node -> phase(node) != phase && !repeatable.contains(node);
    Set<Node> made = new HashSet<>(Walk.ancestry(results, isGiven));
    List<Node> nodes = graph.nodes().stream().filter(made::contains).toList();
    List<Node> operands =
        nodes.stream()
            .flatMap(node -> node.operands().stream())
            .filter(isGiven)
            .distinct()
            .toList();
    Graph part = graph.emptyCopy();
    Map<Node, Node> copies = new HashMap<>();
    operands.forEach(value -> copies.put(value, receive(part, value)));
    List<String> sizes = unseenSizes(operands, nodes);
    for (String symbol : sizes) {
      TensorType empty = new TensorType(ElementType.BOOL, List.of(Dim.ZERO, Dim.symbol(symbol)));
      part.add(part.freshName(symbol + ".size"), Node.input(empty));
    }
    for (Node node : nodes) {
      List<Node> read = node.operands().stream().map(copies::get).toList();
      // All segments keep their parameters on the GPU side by side, each in its own packing.
      boolean again = node.site().once() && !uploaded.add(node);
      String name = node.name() + "." + phase;
      copies.put(
          node,
          again
              ? part.add(name, name, node.withOperands(read), node.site(), node.origin())
              : part.addLike(node, read));
    }
    results.forEach(value -> part.addOutput(send(part, Objects.requireNonNull(copies.get(value)))));
    return new Piece(part, operands, sizes, results);
  }

  private static List<String> unseenSizes(List<Node> operands, List<Node> nodes) {
    Set<String> sizes = new LinkedHashSet<>();
    operands.forEach(value -> value.type().shape().forEach(size -> sizes.addAll(size.symbols())));
    nodes.forEach(node -> sizes.addAll(node.symbols()));
    for (Node value : operands) {
      value.type().shape().forEach(size -> size.symbolName().ifPresent(sizes::remove));
    }
    return List.copyOf(sizes);
  }

  /**
   * A segment takes and gives values through syncs, which copy within the GPU if the value can stay
   * there.
   */
  private static Node receive(Graph part, Node value) {
    Node input = Node.input(value.type());
    if (!isOnGpu(value)) {
      return part.add(value.name(), input);
    }
    Node upload =
        Node.call(Placement.SYNC, part.add(part.freshName(value.name() + ".host"), input));
    return part.add(value.name(), value.label(), upload, value.site(), Origin.NONE);
  }

  private static Node send(Graph part, Node value) {
    if (isOnGpu(value)) {
      return part.add(part.freshName(value.name() + ".host"), Node.call(Placement.SYNC, value));
    }
    return value.isLiteral() ? part.add(part.freshName("constant"), value) : value;
  }

  private static boolean isOnGpu(Node node) {
    return node.site().deviceOrHost() instanceof Device.Cuda;
  }

  private boolean isStatement(Node node) {
    return node.definition() instanceof Definition.Input
        || node.definition() instanceof Control
        || node.definition() instanceof Definition.Result
        || node.is(DataDependent.DEFINE_SIZE)
        || picksFromOuterValue(node)
        || appends(node);
  }

  /** A plan would copy the whole value in each iteration, to read a small part of it. */
  private boolean picksFromOuterValue(Node node) {
    if (changing.isEmpty() || !node.is(Indexing.GATHER)) {
      return false;
    }
    Node data = node.operand(0);
    return data.definition() instanceof Definition.Input
        && !(data.type().isStatic() && data.type().elementCount().value() <= SMALL);
  }

  /** A plan would have to be made for each length of a value that a loop appends to. */
  private boolean appends(Node node) {
    return node.is(Assembly.CONCAT)
        && node.plainCall().orElseThrow().readsPlainly()
        && !Collections.disjoint(node.symbols(), changing.orElse(Set.of()))
        && graph.users(node).stream().allMatch(user -> user.definition() instanceof Control);
  }

  private int phase(Node node) {
    return Objects.requireNonNull(phases.get(node));
  }
}
