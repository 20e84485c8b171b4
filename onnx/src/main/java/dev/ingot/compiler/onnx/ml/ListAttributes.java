package dev.ingot.compiler.onnx.ml;

import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.proto.AttributeProto;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/**
 * Reads the lists in which the operators of {@code ai.onnx.ml} keep what they have learnt. An
 * instance reads those that must be as long as the list {@code first}.
 */
record ListAttributes(NodeContext node, String first, int length) {
  int[] integers(String name) {
    List<Long> values = node.integers(name).orElse(List.of());
    checkLength(name, values.size());
    return values.stream().mapToInt(value -> node.narrow(name, value)).toArray();
  }

  int[] integersOrZeros(String name) {
    return node.integers(name).orElse(List.of()).isEmpty() ? new int[length] : integers(name);
  }

  double[] numbers(String name) {
    double[] values = numbers(node, name);
    checkLength(name, values.length);
    return values;
  }

  /** Returns a list of numbers, or its twin {@code NAME_as_tensor}, or else an empty one. */
  static double[] numbers(NodeContext node, String name) {
    Optional<Tensor> list = firstOf(node, name + "_as_tensor", name);
    node.check(
        list.isEmpty() || list.get().elementType() != ElementType.STRING,
        "expects " + name + " to be numbers");
    return list.map(Tensor::toDoubleArray).orElse(new double[0]);
  }

  /** Returns, as a vector, the first of some attributes that has any elements. */
  static Optional<Tensor> firstOf(NodeContext node, String... names) {
    for (String name : names) {
      Optional<Tensor> vector =
          node.attribute(name, AttributeProto.class, "a list")
              .map(attribute -> vector(node, name, attribute))
              .filter(list -> list.elementCount() > 0);
      if (vector.isPresent()) {
        return vector;
      }
    }
    return Optional.empty();
  }

  /** As {@link #firstOf}, where one is needed. */
  static Tensor oneOf(NodeContext node, String... names) {
    return firstOf(node, names)
        .orElseThrow(() -> node.invalid("needs " + String.join(" or ", names)));
  }

  private static Tensor vector(NodeContext node, String name, AttributeProto attribute) {
    if (attribute instanceof AttributeProto.Reals reals) {
      double[] values = reals.values().stream().mapToDouble(Float::doubleValue).toArray();
      return Tensor.of(values, values.length).cast(ElementType.F32);
    } else if (attribute instanceof AttributeProto.Ints ints) {
      long[] values = ints.values().stream().mapToLong(Long::longValue).toArray();
      return Tensor.of(values, values.length);
    } else if (attribute instanceof AttributeProto.Texts texts) {
      return Tensor.of(texts.values().toArray(String[]::new), texts.values().size());
    } else if (attribute instanceof AttributeProto.Data data) {
      Tensor tensor = data.tensor().load();
      return tensor.reshape(tensor.elementCount());
    }
    throw node.invalid("expects " + name + " to be a list");
  }

  private void checkLength(String name, int actual) {
    node.check(
        actual == length,
        "has %d items in %s, but %d in %s".formatted(length, first, actual, name));
  }
}
