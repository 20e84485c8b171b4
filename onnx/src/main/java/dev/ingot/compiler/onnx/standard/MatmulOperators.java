package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.SquareMatrix;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;

/** Matmuls, Einstein sums and determinants. */
public final class MatmulOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of("MatMul", MatmulOperators::matMul).inputs(2),
          Operator.of("Gemm", MatmulOperators::gemm)
              .inputs(3)
              .attributes("alpha beta transA transB broadcast"),
          Operator.of("Det", (node, ir) -> ir.call(SquareMatrix.DET, node.input(0))),
          Operator.of("Einsum", Einsum::lower).inputs(Operator.ANY_NUMBER).attributes("equation"));

  private MatmulOperators() {}

  private static Node matMul(NodeContext node, Emitter ir) {
    return asMatrices(ir, node.input(0, 1), node.input(1, 1), (a, b) -> multiply(ir, a, b));
  }

  /** Gives {@code product} a vector on the left as a row, and one on the right as a column. */
  public static Node asMatrices(Emitter ir, Node a, Node b, BinaryOperator<Node> product) {
    boolean row = a.type().rank() == 1;
    boolean column = b.type().rank() == 1;
    Node y = product.apply(row ? ir.unsqueeze(a, 0) : a, column ? ir.unsqueeze(b, 1) : b);
    int rank = y.type().rank();
    return ir.squeeze(
        y,
        Lists.concat(row ? List.of(rank - 2) : List.of(), column ? List.of(rank - 1) : List.of()));
  }

  /** Multiplies matrices. Those of integers, for which there is no kernel, go term by term. */
  public static Node multiply(Emitter ir, Node a, Node b) {
    if (a.type().element().isFloat()) {
      return ir.call(Matmul.MATMUL, a, b);
    }
    int rank = b.type().rank();
    Node rows = ir.unsqueeze(a, a.type().rank());
    Node columns = ir.reshape(b, rank - 2, rank - 1, List.of(Dim.ONE, a.type().size(-1)));
    Node terms = ir.mul(rows, columns);
    List<Integer> inner = List.of(terms.type().rank() - 2);
    return ir.squeeze(ir.reduce(Reduce.REDUCE_SUM, terms, inner), inner);
  }

  public static Node gemm(NodeContext node, Emitter ir) {
    for (Node matrix : List.of(node.input(0), node.input(1))) {
      node.check(
          matrix.type().rank() == 2, "expects matrices, but " + NodeContext.describe(matrix));
    }
    Node a = node.flag("transA", false) ? ir.swapAxes(node.input(0), 0, 1) : node.input(0);
    Node b = node.input(1);
    boolean transposed = node.flag("transB", false);
    float alpha = node.real("alpha", 1);
    float beta = node.real("beta", 1);
    boolean onFloats = a.type().element().isFloat();
    if (!onFloats && (alpha != Math.rint(alpha) || beta != Math.rint(beta))) {
      throw node.unsupported("of integers with a fractional alpha or beta");
    }
    Optional<Node> addend =
        node.optionalInput(2).filter(c -> beta != 0).map(c -> ir.call(Binary.MUL, c, beta));
    Node product;
    if (onFloats && ir.known().isFixed(b)) {
      Node w = ir.call(Binary.MUL, transposed ? b : ir.swapAxes(b, 0, 1), alpha);
      if (addend.filter(c -> isRow(c.type(), w.type().size(0))).isPresent()) {
        return ir.call(Matmul.LINEAR, a, w, ir.flatten(addend.orElseThrow(), 0));
      }
      product = ir.call(Matmul.LINEAR, a, w);
    } else {
      product = ir.call(Binary.MUL, multiply(ir, a, transposed ? ir.swapAxes(b, 0, 1) : b), alpha);
    }
    node.check(
        addend.stream().allMatch(c -> c.type().broadcastsInto(product.type())),
        "expects C to broadcast into " + product.type());
    return addend.map(c -> ir.add(product, c)).orElse(product);
  }

  private static boolean isRow(TensorType type, Dim length) {
    return type.shape().equals(List.of(length)) || type.shape().equals(List.of(Dim.ONE, length));
  }
}
