package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes down a model's kernels for one set of input shapes. It computes nothing but the shape of
 * each result. Axes count from zero, broadcasting is NumPy's, and layouts are ONNX's.
 *
 * <pre>{@code
 * Value x = k.input(0);
 * Value w = k.weight("w", F32, 64, 64, 64, 3, 3);
 * k.output(k.conv(x, w, null, Window.of(2).pads(1, 1, 1, 1), 1).then(RELU).as("y"));
 * }</pre>
 */
@UsedByGeneratedCode
public final class Recorder {
  private final List<Value> inputs = new ArrayList<>();
  private final List<Node> nodes = new ArrayList<>();
  private final List<Value> outputs = new ArrayList<>();
  private final List<Program.View> views = new ArrayList<>();
  private final Map<String, Value> kept = new HashMap<>();
  private final List<Value> queue = new ArrayList<>();

  private Precision precision = Precision.F32;

  private Recorder() {}

  /** Runs {@code body} for inputs of the given names and types, in the map's order. */
  public static Program record(Map<String, ValueType> inputs, Consumer<Recorder> body) {
    Recorder k = new Recorder();
    inputs.forEach(
        (name, type) -> k.inputs.add(new Value(name, type, new Origin.Input(k.inputs.size()))));
    body.accept(k);
    return new Program(
        List.copyOf(k.inputs),
        List.copyOf(k.nodes),
        List.copyOf(k.outputs),
        k.precision,
        List.copyOf(k.views));
  }

  /** Lets all convolutions and products of floats multiply in a lower precision. */
  public void allow(Precision lower) {
    precision = lower;
  }

  public Value input(int index) {
    return inputs.get(index);
  }

  /** Returns the weight that lies {@code offset} bytes from the start of the weights. */
  public Value weight(String name, ElementType type, long offset, long... shape) {
    return new Value(name, new ValueType(type, Dims.of(shape)), new Origin.Weight(offset));
  }

  /** Returns an {@code f32} constant of rank 0. */
  public Value scalar(float value) {
    return literal(Float.toString(value), Tensor.scalar(value));
  }

  /** Returns a constant of rank 1. */
  public Value integers(ElementType type, long... values) {
    Tensor elements = Tensor.zeros(type, values.length);
    for (int i = 0; i < values.length; i++) {
      elements.setLong(i, values[i]);
    }
    return literal("a constant", elements);
  }

  /**
   * Notes that the node {@code name} is {@code value} and needs no kernel, and returns the value.
   */
  public Value view(String name, Value value) {
    views.add(new Program.View(name, value));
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
  public void requireEqual(long a, long b, String message) {
    if (a != b) {
      throw new UnmetSizeException(message, a + " is not " + b);
    }
  }

  /** Checks that the size {@code a} is at least {@code b}. */
  public void requireAtLeast(long a, long b, String message) {
    if (a < b) {
      throw new UnmetSizeException(message, a + " is less than " + b);
    }
  }

  /** Makes any value the next output. */
  public void output(Value value) {
    outputs.add(value);
  }

  /** Convolves {@code x} with {@code w}, which is {@code [out, in / groups, kernel...]}. */
  public Kernel conv(Value x, Value w, @Nullable Value b, Window window, int groups) {
    return kernel(new Convolution.Forward(x, w, b, window, groups));
  }

  /**
   * The transpose of a convolution, where {@code w} is {@code [in, out / groups, kernel...]}. Pads
   * crop the result. A negative one enlarges it by positions that get the bias alone.
   */
  public Kernel convTranspose(Value x, Value w, @Nullable Value b, Window window, int groups) {
    return kernel(new Convolution.Transposed(x, w, b, window, groups));
  }

  /**
   * The exact {@code i32} convolution of two 8-bit tensors, less their zero points. There is one
   * zero point for {@code x}, and one for {@code w} or for each of its output channels.
   */
  public Kernel convInteger(Value x, Value w, Value xZero, Value wZero, Window window, int groups) {
    return kernel(new Convolution.Quantized(x, w, xZero, wZero, window, groups));
  }

  /** Multiplies the last axis of {@code x} by {@code w}, which is {@code [out, in]}. */
  public Kernel linear(Value x, Value w, @Nullable Value b) {
    return kernel(new Product.Linear(x, w, b));
  }

  /** Multiplies the matrices in the last two axes. The axes before them broadcast. */
  public Kernel matmul(Value a, Value b) {
    return kernel(new Product.Batched(a, b));
  }

  /**
   * The exact {@code i32} product of two 8-bit tensors, less their zero points. A zero point
   * broadcasts into its operand, and does not vary along the axis that is summed.
   */
  public Kernel matmulInteger(Value a, Value b, Value aZero, Value bZero) {
    return kernel(new Product.Quantized(a, b, aZero, bZero));
  }

  /**
   * Computes {@code softmax(query * transpose(key) * scale + mask) * value} over the last two axes.
   * The axes before them are equal, and the mask broadcasts into the scores. A {@code bool} mask is
   * not added, but makes the score minus infinity where it is false.
   */
  public Kernel attention(Value query, Value key, Value value, @Nullable Value mask, float scale) {
    return kernel(new Product.Attention(query, key, value, mask, scale, Float.NEGATIVE_INFINITY));
  }

  /** As the other form, with the score {@code fill} where a {@code bool} mask is false. */
  public Kernel attention(
      Value query, Value key, Value value, Value mask, float scale, float fill) {
    return kernel(new Product.Attention(query, key, value, mask, scale, fill));
  }

  /** The largest element under each whole window. Padding never wins. */
  public Kernel maxPool(Value x, Window window, long... kernel) {
    return kernel(new Pooling.Max(x, window, Dims.of(kernel)));
  }

  /**
   * The mean under each whole window.
   *
   * @param countedPads the part of each pad, next to the data, that counts in the divisor
   */
  public Kernel avgPool(Value x, Window window, long[] countedPads, long... kernel) {
    return kernel(new Pooling.Average(x, window, Dims.of(countedPads), Dims.of(kernel)));
  }

  /** Folds {@code axes}, which stay in the result with size 1. */
  public Kernel reduce(Reduction reduction, Value x, int... axes) {
    return kernel(new AlongAxes.Reduce(reduction, x, Arrays.stream(axes).boxed().toList()));
  }

  public Kernel softmax(Value x, int axis) {
    return kernel(new AlongAxes.Softmax(x, axis, false));
  }

  public Kernel logSoftmax(Value x, int axis) {
    return kernel(new AlongAxes.Softmax(x, axis, true));
  }

  /** Normalises the last axis to mean 0 and variance 1, then scales and shifts it by vectors. */
  public Kernel layerNorm(Value x, @Nullable Value scale, @Nullable Value shift, float epsilon) {
    return kernel(new AlongAxes.Normalize(x, scale, shift, epsilon, true));
  }

  /** Divides the last axis by its root mean square, then scales it by a vector. */
  public Kernel rmsNorm(Value x, @Nullable Value scale, float epsilon) {
    return kernel(new AlongAxes.Normalize(x, scale, null, epsilon, false));
  }

  /** The sums of all elements up to and including each one along {@code axis}. */
  public Kernel cumSum(Value x, int axis) {
    return kernel(new AlongAxes.CumSum(x, axis));
  }

  /** The {@code i64} positions of the first {@code count} of a stable sort, with NaN largest. */
  public Kernel argSort(Value x, int axis, long count, boolean descending) {
    return kernel(new AlongAxes.ArgSort(x, axis, count, descending));
  }

  public Kernel unary(Unary f, Value x, float... parameters) {
    return kernel(new Pointwise.Identity(x)).then(f, parameters);
  }

  public Kernel unary(String name, Formula formula, Value x) {
    return kernel(new Pointwise.Identity(x)).then(name, formula);
  }

  public Kernel binary(Binary f, Value a, Value b) {
    return kernel(new Pointwise.Combine(f, a, b));
  }

  public Kernel where(Value condition, Value a, Value b) {
    return kernel(new Pointwise.Where(condition, a, b));
  }

  /** Converts elements. A float truncates, a narrower integer wraps, and all but zero are true. */
  public Kernel cast(Value x, ElementType type) {
    return kernel(new Pointwise.Identity(x)).thenCast(type);
  }

  /** Computes {@code roundHalfEven(x / scale) + zeroPoint}, saturated to the zero point's type. */
  public Kernel quantize(Value x, Value scale, Value zeroPoint) {
    // Shapes that do not broadcast are left for the post-op to report under the node's name.
    Dims shape =
        x.shape()
            .broadcastWith(scale.shape())
            .flatMap(zeroPoint.shape()::broadcastWith)
            .orElse(x.shape());
    return kernel(new Pointwise.Identity(x.expanded(shape.toArray())))
        .thenQuantize(scale, zeroPoint);
  }

  /**
   * The scale and the zero point, as two floats, that spread 256 levels over {@code x} and zero.
   */
  public Kernel dynamicLevels(Value x) {
    return kernel(new AlongAxes.Levels(x));
  }

  /** Computes {@code (x - zeroPoint) * scale}. */
  public Kernel dequantize(Value x, Value scale, Value zeroPoint) {
    return kernel(new Pointwise.Dequantize(x, scale, zeroPoint));
  }

  public Kernel concat(int axis, Value... parts) {
    return kernel(new Assembly.Concat(axis, List.of(parts)));
  }

  /**
   * Enlarges {@code x}.
   *
   * @param fill the one element of a constant padding, by default zero
   * @param pads the begins of all axes, then their ends
   */
  public Kernel pad(Value x, PadMode mode, @Nullable Value fill, long... pads) {
    return kernel(new Assembly.Pad(x, mode, fill, Dims.of(pads)));
  }

  /** Resamples {@code x} to {@code shape}, along any of its axes. */
  public Kernel resize(Value x, Resampling resampling, long... shape) {
    return kernel(new Assembly.Resize(x, resampling, Dims.of(shape)));
  }

  /** The {@code i64} numbers from 0 up to {@code count}. */
  public Kernel iota(long count) {
    return kernel(new Assembly.Iota(count));
  }

  /**
   * Picks slices along {@code axis}. Here and in the other indexing operations a negative index
   * counts from the end, and one out of range fails the call with the node's name.
   */
  public Kernel gather(Value x, Value indices, int axis) {
    return kernel(new Indexing.Gather(x, indices, axis));
  }

  /** Picks for each index the element at its own position, but at that index along {@code axis}. */
  public Kernel gatherElements(Value x, Value indices, int axis) {
    return kernel(new Indexing.GatherElements(x, indices, axis));
  }

  /** Picks the slices whose leading coordinates, after the batch axes, are the rows of indices. */
  public Kernel gatherNd(Value x, Value indices, int batchDims) {
    return kernel(new Indexing.GatherNd(x, indices, batchDims));
  }

  /** A copy of {@code x} whose indexed slices are replaced by, or combined with, the updates. */
  public Kernel scatterNd(Value x, Value indices, Value updates, @Nullable Binary combine) {
    return kernel(new Indexing.ScatterNd(x, indices, updates, combine));
  }

  /** Picks from each row of scores the one that a label of any number type names, from 0. */
  public Kernel pickClass(Value scores, Value labels) {
    return kernel(new Indexing.Pick(scores, labels));
  }

  /** The gradient of the weights with which {@link #conv} has slid over {@code x}. */
  public Kernel convWeightsGradient(
      Value x, Value gradient, Window window, int groups, long... kernel) {
    return kernel(new Backward.OfWeights(x, gradient, window, groups, Dims.of(kernel)));
  }

  /** Adds each element of the gradient at the first largest element of {@code x} in its window. */
  public Kernel maxPoolGradient(Value x, Value gradient, Window window, long... kernel) {
    return kernel(new Backward.OfPool(x, gradient, window, true, Dims.of(kernel)));
  }

  /**
   * Spreads each element of the gradient evenly over the part of its window that lies on {@code x}.
   */
  public Kernel avgPoolGradient(Value x, Value gradient, Window window, long... kernel) {
    return kernel(new Backward.OfPool(x, gradient, window, false, Dims.of(kernel)));
  }

  private Kernel kernel(Operation operation) {
    return new Kernel(nodes::add, operation);
  }

  private static Value literal(String name, Tensor elements) {
    return new Value(
        name,
        new ValueType(elements.elementType(), Dims.of(elements.shape())),
        new Origin.Literal(elements));
  }
}
