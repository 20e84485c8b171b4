package dev.ingot.compiler.quantize;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Trait;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Decides which values become bytes. Every layer reads bytes. A value that a layer writes, with its
 * post-ops, exists only as bytes if some layer reads it so, and no floats pass between the two. Any
 * other value stays as it is for its other readers.
 */
final class ValueSelection {
  private final Graph graph;
  private final List<QuantizableLayer> layers;
  private final Map<Node, QuantizableLayer> byNode = new HashMap<>();

  /** The values that an integer kernel can write: a layer's own, and those of its post-ops. */
  private final Set<Node> fused = new HashSet<>();

  /** For each value that is quantised, the value whose range gives it its scale and zero point. */
  private final Map<Node, Node> ranges = new LinkedHashMap<>();

  /** The values that all their readers get as bytes. */
  private final Set<Node> stored = new HashSet<>();

  ValueSelection(Graph graph) {
    this.graph = graph;
    this.layers =
        graph.nodes().stream().flatMap(node -> QuantizableLayer.at(node).stream()).toList();
    layers.forEach(layer -> byNode.put(layer.node(), layer));
    for (Node node : graph.nodes()) {
      if (byNode.containsKey(node) || carrier(node).isPresent()) {
        fused.add(node);
      }
    }
    List<Node> order = new ArrayList<>(graph.nodes());
    Collections.reverse(order);
    layers.forEach(layer -> ranges.put(layer.input(), layer.input()));
    for (Node node : order) {
      if (ranges.containsKey(node) && !stored.contains(node)) {
        store(node);
      }
    }
  }

  List<QuantizableLayer> layers() {
    return layers;
  }

  Optional<QuantizableLayer> layerAt(Node node) {
    return Optional.ofNullable(byNode.get(node));
  }

  /** Returns the values whose ranges have to be measured. */
  Set<Node> measured() {
    Set<Node> values = new LinkedHashSet<>(ranges.values());
    layers.forEach(layer -> values.add(layer.input()));
    return values;
  }

  /** Returns the value whose range counts, if {@code reader} gets {@code value} as bytes. */
  Optional<Node> rangeFor(Node reader, Node value) {
    boolean bytes = byNode.containsKey(reader) || stored.contains(value);
    return bytes ? Optional.ofNullable(ranges.get(value)) : Optional.empty();
  }

  /**
   * Stores a quantised value as bytes alone if an integer kernel writes it, or a pool after one.
   */
  private void store(Node value) {
    List<Node> path = new ArrayList<>(List.of(value));
    Node written = value;
    while (picks(written) && isPrivate(written.operand(0))) {
      written = written.operand(0);
      path.add(written);
    }
    if (!fused.contains(written) || graph.isOutput(value)) {
      return;
    }
    Node range = Objects.requireNonNull(ranges.get(value));
    path.forEach(step -> ranges.put(step, range));
    stored.addAll(path);
    for (Node step = written; !byNode.containsKey(step); step = carrier(step).orElseThrow()) {
      for (Node other : step.operands()) {
        if (step.is(Binary.ADD) && other != carrier(step).orElseThrow() && fused.contains(other)) {
          // This is a residual, and it comes earlier, so its turn is still to come.
          ranges.putIfAbsent(other, other);
        }
      }
    }
  }

  /** Returns the operand whose kernel can compute {@code node} as a post-op. */
  private Optional<Node> carrier(Node node) {
    boolean pointwise =
        node.plainCall()
            .filter(call -> call.op().has(Trait.UNARY) || call.op().has(Trait.BINARY))
            .isPresent();
    return node.operands().stream()
        .filter(x -> pointwise && fused.contains(x) && isPrivate(x) && x.type().equals(node.type()))
        .findFirst();
  }

  private boolean isPrivate(Node node) {
    return graph.uses(node).size() == 1 && !graph.isOutput(node);
  }

  /** Tells whether quantising before the node is the same as quantising after it. */
  private static boolean picks(Node node) {
    return node.is(Pool.MAX_POOL) || node.is(Movement.RESHAPE) || node.is(Movement.TRANSPOSE);
  }
}
