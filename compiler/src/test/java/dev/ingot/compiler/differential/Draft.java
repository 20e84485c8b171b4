package dev.ingot.compiler.differential;

import dev.ingot.compiler.onnx.OnnxBuilder;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** A random ONNX model that is being written, with its inputs and its source of chance. */
final class Draft {
  /** A step that would make a tensor larger than this is left out, which keeps each model cheap. */
  static final long MAX_ELEMENTS = 600_000;

  /** Stands for an optional operand that is left out. */
  static final Value ABSENT = new Value("_", ElementType.F32, List.of(), true);

  private final OnnxBuilder model = new OnnxBuilder(21);
  private final Map<String, Tensor> inputs = new LinkedHashMap<>();
  private final List<String> lines = new ArrayList<>();
  private final SplittableRandom random;
  private final RandomTensors tensors;

  /**
   * A tensor of the model.
   *
   * @param exact whether any correct engine gives it to the bit, so that it may be quantised
   */
  record Value(String name, ElementType type, List<Long> sizes, boolean exact) {
    int rank() {
      return sizes.size();
    }

    long size(int axis) {
      return sizes.get(axis < 0 ? axis + rank() : axis);
    }

    long[] shape() {
      return sizes.stream().mapToLong(Long::longValue).toArray();
    }

    long[] shapeWith(int axis, long size) {
      long[] shape = shape();
      shape[axis] = size;
      return shape;
    }

    long count() {
      return product(shape());
    }
  }

  Draft(long seed) {
    random = new SplittableRandom(seed);
    tensors = new RandomTensors(seed);
  }

  static long product(long... sizes) {
    return LongStream.of(sizes).reduce(1, (a, b) -> a * b);
  }

  static List<Long> list(long... numbers) {
    return LongStream.of(numbers).boxed().toList();
  }

  /** Draws a number, where both bounds are possible. */
  int between(long least, long most) {
    return (int) random.nextLong(least, most + 1);
  }

  boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  Value input(ElementType type, long... shape) {
    Tensor tensor = tensors.next(type, shape);
    Value value = declare("input " + tensor, type, shape, true);
    model.input(value.name(), tensor);
    inputs.put(value.name(), tensor);
    return value;
  }

  Value constant(Tensor tensor) {
    String elements = tensor.elementCount() <= 10 ? Arrays.toString(tensor.toFloatArray()) : "";
    Value value = declare(tensor + " " + elements, tensor.elementType(), tensor.shape(), true);
    model.initializer(value.name(), tensor);
    return value;
  }

  Value constant(ElementType type, long... shape) {
    return constant(tensors.next(type, shape));
  }

  Value scalar(ElementType type, double element) {
    Tensor tensor = Tensor.zeros(type);
    tensor.setDouble(0, element);
    return constant(tensor);
  }

  Value integers(long... elements) {
    return constant(Tensor.of(elements, elements.length));
  }

  /** Returns weights so small that a sum of {@code terms} products stays near its operands. */
  Value weights(long terms, long... shape) {
    double bound = 1 / Math.sqrt((double) terms);
    return constant(tensors.uniform(-bound, bound, shape));
  }

  /** Adds a node that only moves or picks the elements of its first operand. */
  Value moved(long[] shape, String op, List<Value> operands, Object... attributes) {
    boolean exact = operands.stream().allMatch(Value::exact);
    return node(operands.get(0).type(), shape, exact, op, operands, attributes);
  }

  /** Adds a node whose result is rounded to floats. */
  Value rounded(long[] shape, String op, List<Value> operands, Object... attributes) {
    return node(ElementType.F32, shape, false, op, operands, attributes);
  }

  Value node(
      ElementType type,
      long[] shape,
      boolean exact,
      String op,
      List<Value> operands,
      Object... attributes) {
    String names = operands.stream().map(Value::name).collect(Collectors.joining(" "));
    String text = "%s(%s) %s: %s%s";
    Value value =
        declare(
            text.formatted(op, names, Arrays.toString(attributes), type, Arrays.toString(shape)),
            type,
            shape,
            exact);
    model.node(op, names, value.name(), attributes);
    return value;
  }

  void output(Value value) {
    model.output(moved(value.shape(), "Identity", List.of(value)).name());
  }

  Map<String, Tensor> inputs() {
    return inputs;
  }

  Path save(Path file) {
    return model.save(file);
  }

  @Override
  public String toString() {
    return String.join("\n", lines);
  }

  private Value declare(String definition, ElementType type, long[] shape, boolean exact) {
    String name = "v" + lines.size();
    lines.add(name + " = " + definition);
    return new Value(name, type, list(shape), exact);
  }
}
