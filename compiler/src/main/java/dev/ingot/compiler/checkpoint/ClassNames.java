package dev.ingot.compiler.checkpoint;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Objects;

/**
 * The labels of a classifier that was trained on text.
 *
 * @param label the input that gets each label's number
 * @param logits the value with a logit for each class, or with one for the second of two
 * @param names the classes, by their numbers
 */
public record ClassNames(String label, String logits, List<String> names) {
  public ClassNames {
    // JSON gives null for what it lacks.
    Objects.requireNonNull(label);
    Objects.requireNonNull(logits);
    names = List.copyOf(names);
  }

  /**
   * Returns a copy of a graph with the further output {@code predicted_LABEL}: each example's class
   * as text. A graph that has that name already, or lacks the logits, is returned as it is.
   */
  public Graph withPrediction(Graph graph) {
    String output = "predicted_" + label;
    if (graph.node(output).isPresent() || graph.node(logits).isEmpty()) {
      return graph;
    }
    Graph named = graph.copy();
    Node classes = Node.constant(Tensor.of(names.toArray(String[]::new), names.size()));
    Node index = bestClass(named.node(logits).orElseThrow());
    named.addOutput(
        named.add(
            output,
            Node.call(OpCall.of(Indexing.GATHER).with(Attributes.AXIS, 0), classes, index)));
    return named;
  }

  private Node bestClass(Node scores) {
    TensorType type = scores.type();
    Node best;
    if (type.rank() == 1 || type.size(-1).is(1)) {
      Node positive = Node.call(Binary.GREATER, scores, Node.literal(0));
      best = Node.call(OpCall.of(Conversion.CAST).with(Attributes.TYPE, ElementType.I64), positive);
    } else {
      int last = type.rank() - 1;
      // The model may have more logits than the data has classes.
      OpCall named =
          OpCall.of(Movement.SLICE)
              .with(Attributes.AXIS, last)
              .with(Attributes.SIZE, Dim.of(names.size()));
      OpCall largest =
          OpCall.of(Sequence.ARG_SORT)
              .with(Attributes.AXIS, last)
              .with(Attributes.SIZE, Dim.ONE)
              .with(Sequence.DESCENDING, true);
      best = Node.call(largest, Node.call(named, scores));
    }
    return Node.call(OpCall.reshape(List.of(type.size(0))), best);
  }
}
