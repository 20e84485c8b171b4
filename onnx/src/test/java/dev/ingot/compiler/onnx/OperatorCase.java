package dev.ingot.compiler.onnx;

import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A model of one node, which is tried with fixed sizes and with a symbol for each size. */
final class OperatorCase {
  private final int opset;
  private final String op;
  private final Object[] attributes;
  private final RandomTensors random = new RandomTensors(7);
  private final List<String> operands = new ArrayList<>();
  private final Map<String, Tensor> feed = new LinkedHashMap<>();
  private final Map<String, Tensor> initializers = new LinkedHashMap<>();
  private final List<Wire> nibbles = new ArrayList<>();
  private int outputs = 1;
  private boolean symbolic = true;
  private Tolerance tolerance = Tolerance.standard();

  private OperatorCase(int opset, String op, Object... attributes) {
    this.opset = opset;
    this.op = op;
    this.attributes = attributes;
  }

  static OperatorCase of(int opset, String op, Object... attributes) {
    return new OperatorCase(opset, op, attributes);
  }

  String op() {
    return op;
  }

  /** Adds an input of random floats. */
  OperatorCase in(long... shape) {
    return in(ElementType.F32, shape);
  }

  OperatorCase in(ElementType element, long... shape) {
    Tensor value = random.next(element, shape);
    if (element == ElementType.I64 || element == ElementType.I32) {
      Tensor wide = random.uniform(1, 9, shape);
      IntStream.range(0, value.elementCount()).forEach(i -> value.setLong(i, wide.getLong(i)));
    }
    return in(value);
  }

  OperatorCase in(Tensor value) {
    feed.put(nextName(), value);
    return this;
  }

  /** Adds an initializer of random floats from 0.5 to 1.5. */
  OperatorCase weight(long... shape) {
    return constant(random.uniform(0.5, 1.5, shape));
  }

  OperatorCase weight(ElementType element, long... shape) {
    return constant(random.next(element, shape));
  }

  OperatorCase ints(long... values) {
    return constant(Tensor.of(values, values.length));
  }

  OperatorCase floats(float... values) {
    return constant(Tensor.of(values, values.length));
  }

  OperatorCase scalar(ElementType element, double value) {
    Tensor scalar = Tensor.zeros(element);
    scalar.setDouble(0, value);
    return constant(scalar);
  }

  /** Adds a scale and a zero point. */
  OperatorCase levels(double scale, ElementType element, double zero) {
    return scalar(ElementType.F32, scale).scalar(element, zero);
  }

  OperatorCase constant(Tensor value) {
    initializers.put(nextName(), value);
    return this;
  }

  /** Adds an initializer of random 4-bit integers. */
  OperatorCase nibbles(DataType type, long... shape) {
    Tensor pairs = random.next(ElementType.U8, (Tensor.elementCount(shape) + 1) / 2);
    nibbles.add(
        OnnxBuilder.tensorHeader(nextName(), type, shape).bytes(9, OnnxBuilder.bytes(pairs)));
    return this;
  }

  /** Leaves an optional input out. */
  OperatorCase skip() {
    operands.add("_");
    return this;
  }

  OperatorCase outputs(int count) {
    outputs = count;
    return this;
  }

  /** Marks a use that is supported only with fixed sizes. */
  OperatorCase fixedSizes() {
    symbolic = false;
    return this;
  }

  /** Marks a use in which ONNX Runtime rounds values to 8 bits that Ingot keeps in floats. */
  OperatorCase roundedByOracle() {
    tolerance = new Tolerance.Cosine(0.999);
    return this;
  }

  /** Compares the outputs with the {@code known} ones or, without any, with ONNX Runtime's. */
  void check(Path folder, Tensor... known) {
    Path fixed = save(folder.resolve("fixed.onnx"), false);
    Map<String, Tensor> expected =
        known.length == 0
            ? OrtOracle.run(fixed, feed)
            : IntStream.range(0, known.length)
                .boxed()
                .collect(Collectors.toMap(i -> "y" + i, i -> known[i]));
    Agreement.check(Agreement.load(fixed), feed, expected, tolerance);
    if (symbolic) {
      Graph graph = Agreement.load(save(folder.resolve("symbolic.onnx"), true));
      Agreement.check(graph, feed, expected, tolerance);
    }
  }

  /** Writes the model. A size of 1 stays a number, since only that broadcasts. */
  Path save(Path file, boolean withSymbols) {
    OnnxBuilder model = new OnnxBuilder(opset);
    feed.forEach(
        (name, value) ->
            model.input(
                name,
                value.elementType(),
                Arrays.stream(value.shape())
                    .mapToObj(size -> withSymbols && size != 1 ? "?" : (Object) size)
                    .toArray()));
    initializers.forEach(model::initializer);
    nibbles.forEach(model::initializer);
    String[] names = IntStream.range(0, outputs).mapToObj(i -> "y" + i).toArray(String[]::new);
    return model
        .node(op, String.join(" ", operands), String.join(" ", names), attributes)
        .output(names)
        .save(file);
  }

  private String nextName() {
    operands.add("x" + operands.size());
    return operands.get(operands.size() - 1);
  }

  @Override
  public String toString() {
    return op + "-" + opset + Arrays.toString(attributes) + feed.values() + initializers.values();
  }
}
