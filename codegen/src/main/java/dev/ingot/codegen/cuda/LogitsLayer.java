package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A linear layer that gives an output of a decoder, as its logits. It computes only the last {@link
 * #positions} rows, so that a prompt neither computes nor downloads the logits that nobody samples.
 *
 * @param output the place of {@code download} among the graph's outputs
 */
record LogitsLayer(Node linear, Node download, int output) {
  /** Finds it behind an output, unless the positions are fixed or another node needs them all. */
  static Optional<LogitsLayer> behind(Graph graph, int output) {
    Node download = graph.outputs().get(output);
    if (!download.is(Placement.SYNC) || download.type().rank() < 2) {
      return Optional.empty();
    }
    Node node = download.operand(0);
    boolean found =
        node.computation().filter(LogitsLayer::mapsRows).isPresent()
            && node.operands().stream().skip(2).allMatch(operand -> operand.type().rank() <= 1)
            && !node.type().size(node.type().rank() - 2).isConstant()
            && graph.users(node).size() == 1
            && graph.users(download).isEmpty()
            && Collections.frequency(graph.outputs(), download) == 1;
    return found ? Optional.of(new LogitsLayer(node, download, output)) : Optional.empty();
  }

  private static boolean mapsRows(Computation computation) {
    OpCall head = computation.head();
    return (head.op() == Matmul.LINEAR || head.op() == Compression.COMPRESSED_LINEAR)
        && head.readsPlainly()
        && computation.calls().noneMatch(call -> call.op() == Movement.TRANSPOSE);
  }

  /** Returns how many positions a call wants, which is all of them or 1. */
  Dim positions() {
    return Dim.symbol("positions of " + download.name());
  }

  TensorType cut(TensorType whole) {
    return whole.withSize(whole.rank() - 2, positions());
  }

  /** Returns the layer's operands, with only the wanted rows of the first. */
  List<View> cut(List<View> operands) {
    View x = operands.get(0);
    int axis = x.rank() - 2;
    View rows = x.sliced(axis, x.shape().get(axis).minus(positions()), positions(), 1);
    return Lists.concat(List.of(rows), Lists.from(operands, 1));
  }
}
