package dev.ingot.compiler;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Ops;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.random.RandomTensors;
import java.util.Set;
import java.util.stream.Stream;

/** All functions of one float, for the tests that go over them. */
public final class ElementwiseOps {
  private ElementwiseOps() {}

  public static Stream<Op> all() {
    return Ops.all().stream().filter(op -> op instanceof UnaryFunction && op != Unary.NOT);
  }

  /**
   * Tells whether an op is to be tried between 0 and 1 alone, as it has a pole or no value
   * elsewhere.
   */
  public static boolean needsFractions(Op op) {
    return Set.<Op>of(Composite.TAN, Unary.LOG, Unary.SQRT, Unary.RECIPROCAL).contains(op);
  }

  /** Returns a graph with an output for each op, which follows a product of its own. */
  static Graph afterProducts() {
    Graph graph = new Graph("elementwise");
    Node x = graph.add("x", Node.input(TensorType.of(ElementType.F32, 5, 4)));
    RandomTensors random = new RandomTensors(2);
    for (Op op : all().toList()) {
      Node y = Node.call(Matmul.LINEAR, x, Node.constant(random.uniform(-1, 1, 19, 4)));
      Node operand = needsFractions(op) ? Node.call(Unary.SIGMOID, y) : y;
      graph.addOutput(graph.add("y." + op.mnemonic(), Node.call(op, operand)));
    }
    return graph;
  }
}
