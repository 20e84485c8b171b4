package dev.ingot.executor.train.step;

import dev.ingot.ir.autodiff.Gradients;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * An input that is 1 for each example of a batch whose size the graph fixes, and 0 for each copy
 * that only fills it up. It keeps the copies out of means and gradients.
 */
public record PaddingMask(String name, int size) {
  /** Adds the input to a graph, if that fixes the size of a batch and has a loss by example. */
  static Optional<PaddingMask> addTo(Graph graph, Node loss) {
    Optional<Dim> batch =
        Pruning.inputs(graph, List.of(loss)).stream()
            .flatMap(input -> input.type().shape().stream().limit(1))
            .filter(Dim::isConstant)
            .findFirst();
    Optional<PaddingMask> mask =
        batch
            .map(size -> new PaddingMask(graph.freshName("counts"), Math.toIntExact(size.value())))
            .filter(found -> found.size > 1 && found.terms(loss).isPresent());
    mask.ifPresent(
        found ->
            graph.add(
                found.name, Node.input(new TensorType(ElementType.F32, Dim.listOf(found.size)))));
    return mask;
  }

  /** Returns a detached node with the terms of the mean of {@code value}, and 0 for the copies. */
  Optional<Node> masked(Graph graph, Node value) {
    return terms(value)
        .map(
            terms -> {
              List<Dim> shape = new ArrayList<>(Collections.nCopies(terms.type().rank(), Dim.ONE));
              shape.set(0, Dim.of(size));
              return Node.call(Binary.MUL, terms, Node.call(OpCall.reshape(shape), input(graph)));
            });
  }

  /** Returns a detached node for the mean of {@code value} over the examples that count. */
  Optional<Node> mean(Graph graph, Node value) {
    return masked(graph, value)
        .map(terms -> Node.call(Binary.DIV, Gradients.mean(terms), Gradients.mean(input(graph))));
  }

  /** Returns the input's value for a batch that starts with so many examples. */
  public Tensor of(int examples) {
    float[] counts = new float[size];
    Arrays.fill(counts, 0, examples, 1);
    return Tensor.of(counts, size);
  }

  private Node input(Graph graph) {
    return graph.node(name).orElseThrow();
  }

  /** Finds a value with the same mean whose first axis counts the examples. */
  private Optional<Node> terms(Node value) {
    if (value.is(Reduce.REDUCE_MEAN) || value.is(Movement.RESHAPE) || value.is(Movement.IDENTITY)) {
      Optional<Node> earlier = terms(value.operand(0));
      if (earlier.isPresent()) {
        return earlier;
      }
    }
    return Optional.of(value)
        .filter(node -> node.type().element() == ElementType.F32)
        .filter(node -> node.type().rank() > 0 && node.type().size(0).is(size));
  }
}
