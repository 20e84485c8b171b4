package dev.ingot.compiler.onnx.contrib;

import static dev.ingot.compiler.onnx.model.Domains.CONTRIB;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.standard.ConvolutionOperators;
import dev.ingot.compiler.onnx.standard.MatmulOperators;
import dev.ingot.compiler.onnx.standard.PointwiseOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.SquareMatrix;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.view.Permutation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * ONNX Runtime's own operators on floats, which its optimiser writes. They are taken apart into
 * plain ops, so that the rules fuse them as they do the model that they came from.
 */
public final class ContribOperators {

  /** The activations of FusedConv and FusedGemm, and the op that takes their parameters. */
  private enum FusedActivation {
    NONE(Unary.CLIP),
    RELU(Unary.RELU),
    SIGMOID(Unary.SIGMOID),
    TANH(Unary.TANH),
    CLIP(Unary.CLIP),
    ELU(Unary.ELU),
    HARDSIGMOID(Unary.HARDSIGMOID),
    HARDSWISH(Unary.HARDSWISH),
    LEAKYRELU(Unary.LEAKY_RELU),
    SELU(Unary.ELU),
    SOFTPLUS(Unary.SOFTPLUS),
    SOFTSIGN(Composite.SOFTSIGN),
    THRESHOLDEDRELU(Composite.THRESHOLDED_RELU);

    private final UnaryFunction op;

    FusedActivation(UnaryFunction op) {
      this.op = op;
    }
  }

  private enum Metric {
    SQEUCLIDEAN,
    EUCLIDEAN
  }

  public static final List<Operator> ALL =
      List.of(
          gelu("Gelu", Unary.GELU),
          gelu("BiasGelu", Unary.GELU).inputs(2),
          gelu("FastGelu", Unary.GELU_TANH).inputs(2),
          Operator.of(
                  CONTRIB + "QuickGelu", (node, ir) -> PointwiseOperators.swish(node, ir, 1.702f))
              .attributes("alpha"),
          Operator.of(CONTRIB + "FusedConv", ContribOperators::fusedConv)
              .inputs(4)
              .attributes(ConvolutionOperators.ATTRIBUTES)
              .attributes("activation activation_params"),
          Operator.of(CONTRIB + "FusedGemm", ContribOperators::fusedGemm)
              .inputs(3)
              .attributes("alpha beta transA transB")
              .attributes("activation activation_alpha activation_beta activation_gamma"),
          fusedMatMul("FusedMatMul"),
          fusedMatMul("TransposeMatMul"),
          Operator.of(CONTRIB + "CDist", ContribOperators::distances)
              .inputs(2)
              .attributes("metric"),
          Operator.of(
              CONTRIB + "Inverse", (node, ir) -> ir.call(SquareMatrix.INVERSE, node.input(0))),
          Operator.of(CONTRIB + "ExpandDims", ContribOperators::expandDims).inputs(2).constants(1));

  private ContribOperators() {}

  /** Adds an input to {@code x}, if it is there. */
  static Node plusInput(NodeContext node, Emitter ir, Node x, int input) {
    return node.optionalInput(input).map(term -> ir.add(x, term)).orElse(x);
  }

  private static Operator gelu(String name, Unary op) {
    return Operator.of(
        CONTRIB + name, (node, ir) -> ir.call(op, plusInput(node, ir, node.input(0), 1)));
  }

  private static Node fusedConv(NodeContext node, Emitter ir) {
    Node sum = plusInput(node, ir, ConvolutionOperators.conv(node, ir), 3);
    FusedActivation activation = node.choice("activation", FusedActivation.NONE);
    List<Float> given = node.reals("activation_params").orElse(List.of());
    OpCall call = OpCall.of(activation.op);
    for (int i = 0; i < Math.min(given.size(), activation.op.parameters().size()); i++) {
      call = call.with(activation.op.parameters().get(i), given.get(i));
    }
    return activate(node, ir, call, sum);
  }

  private static Node fusedGemm(NodeContext node, Emitter ir) {
    FusedActivation activation = node.choice("activation", FusedActivation.NONE);
    OpCall call = OpCall.of(activation.op);
    for (Attribute<Float> parameter : activation.op.parameters()) {
      call = call.with(parameter, node.real("activation_" + parameter.name(), call.get(parameter)));
    }
    return activate(node, ir, call, MatmulOperators.gemm(node, ir));
  }

  private static Node activate(NodeContext node, Emitter ir, OpCall call, Node x) {
    return switch (node.choice("activation", FusedActivation.NONE)) {
      case NONE -> x;
      case SELU -> PointwiseOperators.selu(node.withInput(0, x), ir, "activation_");
      default -> ir.call(call, x);
    };
  }

  private static Operator fusedMatMul(String name) {
    return Operator.of(
            CONTRIB + name,
            (node, ir) -> {
              Node product =
                  MatmulOperators.asMatrices(
                      ir,
                      factor(node, ir, 0, "A"),
                      factor(node, ir, 1, "B"),
                      (a, b) -> MatmulOperators.multiply(ir, a, b));
              return ir.call(Binary.MUL, product, node.real("alpha", 1));
            })
        .inputs(2)
        .attributes("alpha transA transB transBatchA transBatchB");
  }

  /** With transBatch, the rows of the matrices are on the first axis. */
  private static Node factor(NodeContext node, Emitter ir, int input, String letter) {
    Node x = node.input(input, 1);
    int rank = x.type().rank();
    if (rank == 1) {
      return x;
    }
    List<Integer> perm = new ArrayList<>(Permutation.identity(rank).toList());
    if (node.flag("transBatch" + letter, false)) {
      Collections.rotate(perm.subList(0, rank - 1), -1);
    }
    if (node.flag("trans" + letter, false)) {
      Collections.swap(perm, rank - 2, rank - 1);
    }
    return ir.transpose(x, perm);
  }

  /** Expands the squares, so that the work is a matmul. Rounding may then leave a negative sum. */
  private static Node distances(NodeContext node, Emitter ir) {
    Node a = node.inputOfRank(0, 2);
    Node b = ir.swapAxes(node.inputOfRank(1, 2), 0, 1);
    Node mixed = ir.call(Binary.MUL, MatmulOperators.multiply(ir, a, b), -2);
    Node sum =
        ir.add(
            ir.add(mixed, ir.reduce(Reduce.REDUCE_SUM, ir.mul(b, b), List.of(0))),
            ir.reduce(Reduce.REDUCE_SUM, ir.mul(a, a), List.of(1)));
    Node squares = ir.call(Unary.RELU, sum);
    return node.choice("metric", Metric.SQEUCLIDEAN) == Metric.EUCLIDEAN
        ? ir.call(Unary.SQRT, squares)
        : squares;
  }

  private static Node expandDims(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    return ir.unsqueeze(x, node.axis((long) node.number(1), x.type().rank() + 1));
  }
}
