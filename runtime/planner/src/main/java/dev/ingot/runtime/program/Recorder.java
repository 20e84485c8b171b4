package dev.ingot.runtime.program;

import dev.ingot.ir.op.Loss;
import dev.ingot.ir.op.Op;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Takes down a model's kernels for one set of input shapes. It computes and infers nothing: the
 * compiler has typed each node, and generated code checks what it could not prove about sizes.
 *
 * <pre>{@code
 * Value x = k.input(0);
 * Value w = k.weight("w", F32, 64, 10, 64);
 * k.output(k.call(Matmul.LINEAR, x, w).then(Unary.RELU).as("y", F32, k.shape(x.symbol(0), 10)));
 * }</pre>
 */
@UsedByGeneratedCode
public final class Recorder {
  private final List<Value> inputs = new ArrayList<>();
  private final List<ProgramNode> nodes = new ArrayList<>();
  private final List<Value> outputs = new ArrayList<>();
  private final List<Program.ViewNode> views = new ArrayList<>();
  private final Map<String, Value> kept = new HashMap<>();
  private final List<Value> queue = new ArrayList<>();

  private Precision precision = Precision.F32;

  private Recorder() {}

  /** Runs {@code body} for inputs of the given names and types, in the map's order. */
  public static Program record(Map<String, ValueType> inputs, Consumer<Recorder> body) {
    Recorder k = new Recorder();
    inputs.forEach(
        (name, type) ->
            k.inputs.add(new Value(name, type, new ValueSource.Input(k.inputs.size()))));
    body.accept(k);
    return new Program(
        List.copyOf(k.inputs),
        List.copyOf(k.nodes),
        List.copyOf(k.outputs),
        k.precision,
        List.copyOf(k.views),
        List.of());
  }

  /** Lets all convolutions and matmuls of floats multiply in a lower precision. */
  public void allow(Precision lower) {
    precision = lower;
  }

  public Value input(int index) {
    return inputs.get(index);
  }

  /** Returns the weight that lies {@code offset} bytes from the start of the weights. */
  public Value weight(String name, ElementType type, long offset, long... shape) {
    return new Value(name, new ValueType(type, Dims.of(shape)), new ValueSource.Weight(offset));
  }

  /** Returns an {@code f32} constant of rank 0. */
  public Value scalar(float value) {
    return Value.scalar(value);
  }

  /** Returns a constant of rank 1. */
  public Value integers(ElementType type, long... values) {
    Tensor elements = Tensor.zeros(type, values.length);
    for (int i = 0; i < values.length; i++) {
      elements.setLong(i, values[i]);
    }
    return Value.literal("a constant", elements);
  }

  /** As the other method, for values that may be symbolic. */
  public Value integers(ElementType type, Number[] sizes) {
    Dims values = Dims.symbolic(sizes);
    return values.isConstant()
        ? integers(type, values.toArray())
        : new Value(
            "a constant",
            new ValueType(type, Dims.of(values.rank())),
            new ValueSource.SizeVector(values));
  }

  /**
   * Lists sizes, each a whole number or a {@link Value#symbol}. The methods that follow compute
   * them.
   */
  public Number[] shape(Number... sizes) {
    return sizes;
  }

  public Number plus(Number a, Number b) {
    return SymInt.of(a).plus(SymInt.of(b));
  }

  public Number times(Number a, Number b) {
    return SymInt.of(a).times(SymInt.of(b));
  }

  public Number floorDiv(Number a, Number b) {
    return SymInt.of(a).floorDiv(SymInt.of(b));
  }

  public Number min(Number a, Number b) {
    return SymInt.of(a).min(SymInt.of(b));
  }

  public Number max(Number a, Number b) {
    return SymInt.of(a).max(SymInt.of(b));
  }

  /**
   * Notes that the node {@code name} is {@code value} and needs no kernel, and returns the value.
   */
  public Value view(String name, Value value) {
    views.add(new Program.ViewNode(name, value));
    return value;
  }

  /** Holds a value for {@link #kept}, which passes it between the methods of a large class. */
  public void keep(String name, Value value) {
    kept.put(name, value);
  }

  public Value kept(String name) {
    Value value = kept.get(name);
    if (value == null) {
      throw new IngotException("no value was kept as " + name);
    }
    return value;
  }

  /**
   * Holds a value for {@link #queued}, so that several methods can gather one kernel's operands.
   */
  public void queue(Value value) {
    queue.add(value);
  }

  /** Returns the values that were queued, in order, and empties the queue. */
  public Value[] queued() {
    Value[] values = queue.toArray(Value[]::new);
    queue.clear();
    return values;
  }

  /** Checks what the compiler could not prove about two sizes. */
  public void requireEqual(Number a, Number b, String message) {
    if (!SymInt.of(a).is(SymInt.of(b))) {
      throw new UnmetSizeException(message, a + " is not " + b);
    }
  }

  /** Checks that the size {@code a} is at least {@code b}. */
  public void requireAtLeast(Number a, Number b, String message) {
    if (SymInt.of(a).isLessThan(SymInt.of(b))) {
      throw new UnmetSizeException(message, a + " is less than " + b);
    }
  }

  /** Makes any value the next output. */
  public void output(Value value) {
    outputs.add(value);
  }

  /** Begins a kernel with a call of {@code op}, whose operands are already transposed. */
  public KernelRecorder call(Op op, Value... operands) {
    return new KernelRecorder(this, op, operands);
  }

  void add(ProgramNode node) {
    if (node.operation().op() instanceof Loss) {
      nodes.addAll(Losses.decomposed(node));
    } else {
      nodes.add(node);
    }
  }
}
