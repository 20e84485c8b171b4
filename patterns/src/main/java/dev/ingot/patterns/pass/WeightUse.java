package dev.ingot.patterns.pass;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A matrix as a linear layer, a matmul or a gather reads it, which could each take it compressed.
 *
 * @param rowAxis the axis of the matrix that has the outputs, or from which rows are gathered
 * @param transpositions those that lie between the matrix and its reader
 */
record WeightUse(Node matrix, int rowAxis, List<Node> transpositions) {
  /** Returns how {@code reader} uses its weights or its table. */
  static Optional<WeightUse> by(Node reader) {
    Optional<OpCall> call = reader.plainCall();
    if (reader.is(Indexing.GATHER)) {
      return of(reader.operand(0), call.orElseThrow().get(Attributes.AXIS));
    }
    boolean linear = reader.is(Matmul.LINEAR);
    return (linear || reader.is(Matmul.MATMUL)) && call.orElseThrow().attributes().isEmpty()
        ? of(reader.operand(1), linear ? 0 : 1)
        : Optional.empty();
  }

  /** Returns the axis of rows, if all readers of {@code matrix} are such uses and agree on it. */
  static Optional<Integer> commonRowAxis(Graph graph, Node matrix) {
    List<Optional<Integer>> axes =
        readers(graph, matrix).stream()
            .map(reader -> by(reader).filter(use -> use.matrix == matrix).map(WeightUse::rowAxis))
            .distinct()
            .toList();
    return axes.size() == 1 && !graph.isOutput(matrix) ? axes.get(0) : Optional.empty();
  }

  /** Returns the nodes that read {@code matrix}, or read it through transpositions. */
  static List<Node> readers(Graph graph, Node matrix) {
    List<Node> readers = new ArrayList<>(graph.users(matrix));
    for (int i = 0; i < readers.size(); i++) {
      if (readers.get(i).is(Movement.TRANSPOSE)) {
        readers.addAll(graph.users(readers.get(i)));
      }
    }
    readers.removeIf(reader -> reader.is(Movement.TRANSPOSE));
    return readers;
  }

  private static Optional<WeightUse> of(Node operand, int rowAxis) {
    if (operand.type().rank() != 2) {
      return Optional.empty();
    }
    List<Node> transpositions = new ArrayList<>();
    Node matrix = operand;
    int axis = rowAxis;
    while (matrix.is(Movement.TRANSPOSE)) {
      transpositions.add(matrix);
      axis = matrix.plainCall().orElseThrow().get(Movement.PERM).get(axis);
      matrix = matrix.operand(0);
    }
    return Optional.of(new WeightUse(matrix, axis, transpositions));
  }
}
