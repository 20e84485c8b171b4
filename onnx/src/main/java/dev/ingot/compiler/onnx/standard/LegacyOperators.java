package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import java.util.List;

/** The experimental operators that ONNX dropped with opset 10, and that old files still hold. */
public final class LegacyOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of("Affine", LegacyOperators::affine).attributes("alpha beta"),
          Operator.of("Scale", LegacyOperators::scale).attributes("scale"),
          Operator.of("ImageScaler", LegacyOperators::imageScaler).attributes("bias scale"),
          Operator.of("Crop", LegacyOperators::crop).attributes("border scale"),
          scaledAround("ScaledTanh", Unary.TANH),
          scaledAround("ParametricSoftplus", Unary.SOFTPLUS));

  private LegacyOperators() {}

  private static Node affine(NodeContext node, Emitter ir) {
    Node scaled = ir.call(Binary.MUL, node.input(0), node.real("alpha", 1));
    return ir.call(Binary.ADD, scaled, node.real("beta", 0));
  }

  private static Node scale(NodeContext node, Emitter ir) {
    return ir.call(Binary.MUL, node.input(0), node.real("scale", 1));
  }

  private static Node imageScaler(NodeContext node, Emitter ir) {
    Node scaled = scale(node, ir);
    int rank = node.inputOfRank(0, 4).type().rank();
    return node.reals("bias")
        .map(bias -> ir.add(scaled, ir.along(GeneratorOperators.floats(bias), 1, rank)))
        .orElse(scaled);
  }

  /** The border is left, top, right and bottom. A scale is a height and a width to keep instead. */
  private static Node crop(NodeContext node, Emitter ir) {
    Node x = node.inputOfRank(0, 4);
    List<Integer> border = node.perAxis("border", 4, 0);
    for (int axis = 2; axis < 4; axis++) {
      Dim start = Dim.of(border.get(3 - axis));
      Dim size =
          node.has("scale")
              ? Dim.of(node.perAxis("scale", 2, 0).get(axis - 2))
              : x.type().size(axis).minus(start).minus(Dim.of(border.get(5 - axis)));
      x = ir.slice(x, axis, start, size);
    }
    return x;
  }

  /** Returns the operator {@code alpha * function(beta * x)}. */
  private static Operator scaledAround(String name, Unary function) {
    return Operator.of(
            name,
            (node, ir) -> {
              Node inner = ir.call(Binary.MUL, node.input(0), node.real("beta", 1));
              return ir.call(Binary.MUL, ir.call(function, inner), node.real("alpha", 1));
            })
        .attributes("alpha beta");
  }
}
