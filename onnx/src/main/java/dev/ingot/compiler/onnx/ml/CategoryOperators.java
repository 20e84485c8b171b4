package dev.ingot.compiler.onnx.ml;

import static dev.ingot.compiler.onnx.ml.ListAttributes.firstOf;
import static dev.ingot.compiler.onnx.ml.ListAttributes.oneOf;
import static dev.ingot.compiler.onnx.model.Domains.ML;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.op.OpCall;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** The operators of {@code ai.onnx.ml} that encode categories and name classes. */
public final class CategoryOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of(ML + "OneHotEncoder", CategoryOperators::oneHot)
              .attributes("cats_int64s cats_strings zeros"),
          Operator.of(ML + "LabelEncoder", CategoryOperators::encodeLabels)
              .attributes("classes_strings keys_floats keys_int64s keys_strings keys_tensor")
              .attributes("values_floats values_int64s values_strings values_tensor")
              .attributes("default_float default_int64 default_string default_tensor"),
          Operator.of(ML + "CategoryMapper", CategoryOperators::mapCategories)
              .attributes("cats_int64s cats_strings default_int64 default_string"),
          Operator.of(ML + "ZipMap", CategoryOperators::nameClasses)
              .attributes("classlabels_int64s classlabels_strings"));

  private CategoryOperators() {}

  private static Node oneHot(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    Node categories = Node.constant(oneOf(node, "cats_strings", "cats_int64s"));
    OpCall find =
        OpCall.of(Categorical.INDEX_OF).with(Categorical.STRICT, !node.flag("zeros", true));
    Node index = ir.call(find, asKeys(node, ir, x, categories), categories);
    Node column = ir.unsqueeze(index, x.type().rank());
    Node hot = ir.call(Binary.EQUAL, column, ir.iota(categories.type().size(0)));
    return ir.cast(hot, ElementType.F32);
  }

  private static Node encodeLabels(NodeContext node, Emitter ir) {
    Optional<Node> classes = firstOf(node, "classes_strings").map(Node::constant);
    if (classes.isPresent()) {
      return translate(node, ir, classes.get(), ir.iota(classes.get().type().size(0)));
    }
    Tensor keys = oneOf(node, "keys_strings", "keys_int64s", "keys_floats", "keys_tensor");
    Tensor values =
        oneOf(node, "values_strings", "values_int64s", "values_floats", "values_tensor");
    return lookUp(node, ir, Node.constant(keys), Node.constant(values));
  }

  private static Node mapCategories(NodeContext node, Emitter ir) {
    Node strings = Node.constant(oneOf(node, "cats_strings"));
    return translate(node, ir, strings, Node.constant(oneOf(node, "cats_int64s")));
  }

  /** Maps strings to numbers or numbers to strings, whichever the input has. */
  private static Node translate(NodeContext node, Emitter ir, Node strings, Node numbers) {
    return node.input(0).type().element() == ElementType.STRING
        ? lookUp(node, ir, strings, numbers)
        : lookUp(node, ir, numbers, strings);
  }

  private static Node lookUp(NodeContext node, Emitter ir, Node keys, Node values) {
    node.check(
        keys.type().shape().equals(values.type().shape()),
        "has %s keys, but %s values".formatted(keys.type().size(0), values.type().size(0)));
    Node index = ir.call(Categorical.INDEX_OF, asKeys(node, ir, node.input(0), keys), keys);
    Node fallback = Node.constant(fallback(node, values.type().element()));
    return ir.gather(ir.concat(List.of(values, fallback), 0), index, 0);
  }

  private static Tensor fallback(NodeContext node, ElementType type) {
    Optional<Tensor> given = firstOf(node, "default_tensor");
    if (given.isPresent()) {
      return given.get();
    } else if (type == ElementType.STRING) {
      return Tensor.of(new String[] {node.text("default_string", "_Unused")}, 1);
    }
    return type.isFloat()
        ? Tensor.of(new float[] {node.real("default_float", -0f)}, 1).cast(type)
        : Tensor.of(new long[] {node.wide("default_int64", -1)}, 1).cast(type);
  }

  private static Node asKeys(NodeContext node, Emitter ir, Node x, Node keys) {
    ElementType type = keys.type().element();
    node.check(
        (type == ElementType.STRING) == (x.type().element() == ElementType.STRING),
        "has categories of type " + type + ", but " + NodeContext.describe(x));
    return ir.cast(x, type);
  }

  private static Node nameClasses(NodeContext node, Emitter ir) {
    return ir.call(Categorical.NAME_CLASSES, Predictions.rows(node, ir), Predictions.classes(node));
  }
}
