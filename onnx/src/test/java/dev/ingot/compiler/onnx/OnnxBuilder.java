package dev.ingot.compiler.onnx;

import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Writes ONNX models for tests.
 *
 * <pre>{@code
 * Path file =
 *     new OnnxBuilder(17)
 *         .input("x", ElementType.F32, "n", 3, 8, 8)
 *         .initializer("w", weights)
 *         .node("Conv", "x w", "c", "pads", List.of(1, 1, 1, 1))
 *         .node("Relu", "c", "y")
 *         .output("y")
 *         .save(folder.resolve("model.onnx"));
 * }</pre>
 */
public final class OnnxBuilder {
  /** The domain of the functions that {@link #function} defines. */
  public static final String LOCAL = "local";

  /** In a function's body, the value of the caller's attribute {@code name}, which is a float. */
  public record Reference(String name) {}

  private final int opset;
  private final List<Wire> nodes = new ArrayList<>();
  private final List<String> inputs = new ArrayList<>();
  private final List<String> outputs = new ArrayList<>();
  private final Wire declarations = new Wire();
  private final Wire functions = new Wire();

  public OnnxBuilder(int opset) {
    this.opset = opset;
  }

  /** Declares an input. Each size is a number, or a string that names a symbol. */
  public OnnxBuilder input(String name, ElementType element, Object... sizes) {
    return input(name, DataType.of(element), sizes);
  }

  OnnxBuilder input(String name, DataType type, Object... sizes) {
    Wire shape = new Wire();
    for (Object size : sizes) {
      shape.message(
          1,
          size instanceof Number number
              ? new Wire().integer(1, number.longValue())
              : new Wire().string(2, (String) size));
    }
    Wire tensor = new Wire().integer(1, type.code()).message(2, shape);
    declarations.message(11, new Wire().string(1, name).message(2, new Wire().message(1, tensor)));
    inputs.add(name);
    return this;
  }

  /** Declares an input of a subgraph, whose type follows from what it is given. */
  OnnxBuilder untypedInput(String name) {
    declarations.message(11, new Wire().string(1, name));
    inputs.add(name);
    return this;
  }

  /** Declares an input of the type and shape that {@code example} has. */
  public OnnxBuilder input(String name, Tensor example) {
    return input(name, example.elementType(), Arrays.stream(example.shape()).boxed().toArray());
  }

  public OnnxBuilder initializer(String name, Tensor value) {
    return initializer(tensor(name, value));
  }

  OnnxBuilder initializer(Wire tensor) {
    declarations.message(5, tensor);
    return this;
  }

  /** Adds an initializer that is a vector of i64. */
  public OnnxBuilder integers(String name, long... values) {
    return initializer(name, Tensor.of(values, values.length));
  }

  /**
   * Adds a node, which is named {@code /OUTPUT} after its first output.
   *
   * @param op an operator, or {@code DOMAIN.NAME}
   * @param inputs names separated by spaces, with {@code _} for one that is left out
   * @param outputs likewise
   * @param attributes names and values in turn. A value is a number, a string, a list of numbers, a
   *     tensor, a {@link Reference}, or another builder that holds a branch.
   */
  public OnnxBuilder node(String op, String inputs, String outputs, Object... attributes) {
    Wire node = new Wire();
    names(inputs).forEach(name -> node.string(1, name));
    names(outputs).forEach(name -> node.string(2, name));
    int dot = op.lastIndexOf('.');
    node.string(3, "/" + names(outputs).get(0)).string(4, op.substring(dot + 1));
    node.string(7, op.substring(0, Math.max(dot, 0)));
    for (int i = 0; i < attributes.length; i += 2) {
      node.message(5, attribute((String) attributes[i], attributes[i + 1]));
    }
    nodes.add(node);
    return this;
  }

  /** Declares outputs, and leaves their types to inference. */
  public OnnxBuilder output(String... names) {
    for (String name : names) {
      declarations.message(12, new Wire().string(1, name));
      outputs.add(name);
    }
    return this;
  }

  /** Defines {@code local.NAME} by the inputs, nodes and outputs of {@code body}. */
  public OnnxBuilder function(String name, OnnxBuilder body, Object... defaults) {
    Wire function = new Wire().string(1, name).string(10, LOCAL);
    body.inputs.forEach(input -> function.string(4, input));
    body.outputs.forEach(output -> function.string(5, output));
    body.nodes.forEach(node -> function.message(7, node));
    for (int i = 0; i < defaults.length; i += 2) {
      function.message(11, attribute((String) defaults[i], defaults[i + 1]));
    }
    functions.message(25, function.merge(body.opsets(9)));
    return this;
  }

  /** Writes the model, and its folder if need be, and returns {@code file}. */
  public Path save(Path file) {
    return header().message(7, graph()).save(file);
  }

  /** Writes a tensor as the {@code .pb} files of a test folder hold one. */
  public static Path saveTensor(Path file, String name, Tensor value) {
    return tensor(name, value).save(file);
  }

  /** Returns all of the model but its graph. */
  Wire header() {
    return new Wire().integer(1, 10).merge(opsets(8)).merge(functions);
  }

  Wire graph() {
    Wire graph = new Wire();
    nodes.forEach(node -> graph.message(1, node));
    return graph.string(2, "test").merge(declarations);
  }

  /** Returns a tensor that still lacks its elements. */
  static Wire tensorHeader(String name, DataType type, long... shape) {
    Wire tensor = new Wire();
    Arrays.stream(shape).forEach(size -> tensor.integer(1, size));
    return tensor.integer(2, type.code()).string(8, name);
  }

  static byte[] bytes(Tensor value) {
    ByteBuffer bytes = ByteBuffer.allocate((int) value.byteCount()).order(ByteOrder.LITTLE_ENDIAN);
    value.copyTo(Tensor.wrap(value.elementType(), bytes, value.shape()));
    return bytes.array();
  }

  private Wire opsets(int field) {
    return new Wire()
        .message(field, new Wire().string(1, "").integer(2, opset))
        .message(field, new Wire().string(1, "com.microsoft").integer(2, 1))
        .message(field, new Wire().string(1, "ai.onnx.ml").integer(2, opset >= 21 ? 5 : 3))
        .message(field, new Wire().string(1, LOCAL).integer(2, 1));
  }

  private static Wire tensor(String name, Tensor value) {
    Wire tensor = tensorHeader(name, DataType.of(value.elementType()), value.shape());
    if (value.elementType() != ElementType.STRING) {
      return tensor.bytes(9, bytes(value));
    }
    Arrays.stream(value.toStringArray()).forEach(text -> tensor.string(6, text));
    return tensor;
  }

  private static Wire attribute(String name, Object value) {
    Wire attribute = new Wire().string(1, name);
    if (value instanceof Float || value instanceof Double) {
      return attribute.real(2, ((Number) value).floatValue()).integer(20, 1);
    } else if (value instanceof Number number) {
      return attribute.integer(3, number.longValue()).integer(20, 2);
    } else if (value instanceof String text) {
      return attribute.string(4, text).integer(20, 3);
    } else if (value instanceof Tensor tensor) {
      return attribute.message(5, tensor("", tensor)).integer(20, 4);
    } else if (value instanceof OnnxBuilder branch) {
      return attribute.message(6, branch.graph()).integer(20, 5);
    } else if (value instanceof Reference reference) {
      return attribute.string(21, reference.name()).integer(20, 1);
    }
    List<?> items = (List<?>) value;
    if (items.stream().anyMatch(String.class::isInstance)) {
      items.forEach(item -> attribute.string(9, (String) item));
      return attribute.integer(20, 8);
    }
    if (items.stream().anyMatch(item -> item instanceof Float || item instanceof Double)) {
      items.forEach(item -> attribute.real(7, ((Number) item).floatValue()));
      return attribute.integer(20, 6);
    }
    items.forEach(item -> attribute.integer(8, ((Number) item).longValue()));
    return attribute.integer(20, 7);
  }

  private static List<String> names(String spaced) {
    return spaced.isEmpty()
        ? List.of()
        : Arrays.stream(spaced.split(" ")).map(name -> name.equals("_") ? "" : name).toList();
  }
}
