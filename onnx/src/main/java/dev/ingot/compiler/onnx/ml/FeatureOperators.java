package dev.ingot.compiler.onnx.ml;

import static dev.ingot.compiler.onnx.ml.ListAttributes.oneOf;
import static dev.ingot.compiler.onnx.model.Domains.ML;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.standard.ReductionOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;

/** The operators of {@code ai.onnx.ml} that scale, fill in, pick and join numeric features. */
public final class FeatureOperators {
  private enum Norm {
    MAX,
    L1,
    L2
  }

  public static final List<Operator> ALL =
      List.of(
          Operator.of(ML + "Scaler", FeatureOperators::scale).attributes("offset scale"),
          Operator.of(ML + "Normalizer", FeatureOperators::normalize).attributes("norm"),
          Operator.of(ML + "Binarizer", FeatureOperators::binarize).attributes("threshold"),
          Operator.of(ML + "Imputer", FeatureOperators::impute)
              .attributes("imputed_value_floats replaced_value_float")
              .attributes("imputed_value_int64s replaced_value_int64"),
          Operator.of(ML + "ArrayFeatureExtractor", FeatureOperators::extract).inputs(2),
          Operator.of(ML + "FeatureVectorizer", FeatureOperators::join)
              .inputs(Operator.ANY_NUMBER)
              .attributes("inputdimensions"));

  private FeatureOperators() {}

  /** Returns one value for all features, or one for each along the last axis of {@code x}. */
  private static Node perFeature(NodeContext node, Emitter ir, Node x, String name) {
    return ir.cast(Node.constant(oneOf(node, name)), x.type().element());
  }

  private static Node scale(NodeContext node, Emitter ir) {
    Node x = ir.floats(node.input(0, 1));
    Node centred = ir.sub(x, perFeature(node, ir, x, "offset"));
    return ir.cast(ir.mul(centred, perFeature(node, ir, x, "scale")), ElementType.F32);
  }

  /** A row whose norm is zero stays as it is. */
  private static Node normalize(NodeContext node, Emitter ir) {
    Node x = ir.floats(node.input(0, 1));
    List<Integer> last = List.of(x.type().rank() - 1);
    Norm kind = node.choice("norm", Norm.MAX);
    // Converters normalise the softmax of a logistic regression once more.
    if (kind == Norm.L1
        && x.is(Normalization.SOFTMAX)
        && last.contains(x.plainCall().orElseThrow().get(Attributes.AXIS))) {
      return ir.cast(x, ElementType.F32);
    }
    Node norm =
        switch (kind) {
          case MAX -> ir.reduce(Reduce.REDUCE_MAX, x, last);
          case L1 -> ReductionOperators.l1(ir, x, last);
          case L2 -> ReductionOperators.l2(ir, x, last);
        };
    Node one = ir.scalar(x.type().element(), 1);
    Node divisor = ir.call(Conversion.WHERE, ir.call(Binary.EQUAL, norm, 0), one, norm);
    return ir.cast(ir.div(x, divisor), ElementType.F32);
  }

  private static Node binarize(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    Node above = ir.call(Binary.GREATER, ir.floats(x), node.real("threshold", 0));
    return ir.cast(above, x.type().element());
  }

  private static Node impute(NodeContext node, Emitter ir) {
    Node x = node.input(0, 1);
    if (!x.type().element().isFloat()) {
      Node replaced = Node.constant(Tensor.of(new long[] {node.wide("replaced_value_int64", 0)}));
      Node missing = ir.call(Binary.EQUAL, ir.cast(x, ElementType.I64), replaced);
      return ir.call(Conversion.WHERE, missing, perFeature(node, ir, x, "imputed_value_int64s"), x);
    }
    float replaced = node.real("replaced_value_float", 0);
    Node missing =
        Float.isNaN(replaced)
            ? ir.call(Unary.NOT, ir.call(Binary.EQUAL, x, x))
            : ir.call(Binary.EQUAL, x, replaced);
    return ir.call(Conversion.WHERE, missing, perFeature(node, ir, x, "imputed_value_floats"), x);
  }

  /** A vector counts as one row. */
  private static Node extract(NodeContext node, Emitter ir) {
    Node x = node.input(0, 1);
    Node picked = ir.gather(x, ir.flatten(node.input(1), 0), x.type().rank() - 1);
    return x.type().rank() == 1 ? ir.unsqueeze(picked, 0) : picked;
  }

  /** Each input is cut, or padded with zeros, to its stated width. */
  private static Node join(NodeContext node, Emitter ir) {
    int[] widths =
        new ListAttributes(node, "its inputs", node.inputs().size()).integers("inputdimensions");
    List<Node> parts = new ArrayList<>();
    for (int i = 0; i < widths.length; i++) {
      Node x = ir.cast(node.input(i, 1), ElementType.F32);
      Node rows = x.type().rank() == 1 ? ir.unsqueeze(x, 0) : ir.flatten(x, 1);
      Dim given = rows.type().size(1);
      Dim width = Dim.of(widths[i]);
      Dim padding = given.isAtLeast(width) ? Dim.ZERO : width;
      parts.add(ir.slice(ir.pad(rows, 1, Dim.ZERO, padding, 0), 1, Dim.ZERO, width));
    }
    return ir.concat(parts, 1);
  }
}
