package dev.ingot.compiler.differential;

import static dev.ingot.compiler.differential.Draft.MAX_ELEMENTS;
import static dev.ingot.tensor.ElementType.F32;

import dev.ingot.compiler.differential.Draft.Value;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/** Steps over 1 to 3 spatial axes. Each returns its operand if it does not suit it. */
final class ImageSteps {
  private static final long MAX_MULTIPLICATIONS = 30_000_000;

  private ImageSteps() {}

  /** The geometry of a convolution. */
  record Convolution(RandomWindow window, int groups, long[] weights, long[] result) {
    /** Returns how many products make one element of the result. */
    long terms() {
      return window.taps() * weights[1];
    }

    Object[] attributes() {
      return window.attributes("group", groups);
    }
  }

  static Value convolve(Draft d, Value x) {
    RandomWindow window = new RandomWindow(d, x, true);
    int groups = groups(d, x);
    long channels = groups * channelsOfGroup(d, groups);
    long[] weights = window.weightShape(channels, x.size(1) / groups);
    Convolution conv = new Convolution(window, groups, weights, window.resultShape(channels));
    if (isCostly(conv.result(), weights, Draft.product(conv.result()) * conv.terms())) {
      return x;
    }
    if (x.type() != F32) {
      return x.type().bytes() == 1 ? QuantizedSteps.convolve(d, x, conv) : x;
    }
    List<Value> operands = withBias(d, x, d.weights(conv.terms(), weights), channels);
    return d.rounded(conv.result(), "Conv", operands, conv.attributes());
  }

  static Value convolveTransposed(Draft d, Value x) {
    RandomWindow window = new RandomWindow(d, x, true);
    int groups = groups(d, x);
    long channels = groups * channelsOfGroup(d, groups);
    long[] weights = window.weightShape(x.size(1), channels / groups);
    long[] shape = window.transposedShape(channels);
    if (x.type() != F32
        || LongStream.of(shape).anyMatch(size -> size < 1)
        || isCostly(shape, weights, x.count() * weights[1] * window.taps())) {
      return x;
    }
    Value w = d.weights(window.taps() * x.size(1) / groups, weights);
    return d.rounded(
        shape, "ConvTranspose", withBias(d, x, w, channels), window.attributes("group", groups));
  }

  static Value pool(Draft d, Value x) {
    RandomWindow window = new RandomWindow(d, x, false);
    long[] shape = window.resultShape(x.size(1));
    if (x.type().bytes() == 1 || (x.type() == F32 && d.oneIn(2))) {
      return d.moved(shape, "MaxPool", List.of(x), window.attributes());
    }
    return x.type() == F32
        ? d.rounded(
            shape, "AveragePool", List.of(x), window.attributes("count_include_pad", d.oneOf(0, 1)))
        : x;
  }

  /** Resizes by scales, whose products with the sizes need not be whole. */
  static Value resize(Draft d, Value x) {
    float[] scales = new float[x.rank()];
    long[] shape = x.shape();
    float usual = d.oneOf(0.5f, 1.01f, 1.5f, 2f, 2f, 3f);
    for (int axis = 0; axis < x.rank(); axis++) {
      scales[axis] = axis < 2 ? 1 : d.oneIn(4) ? d.oneOf(0.75f, 1f, 1.25f, 2f) : usual;
      shape[axis] = (long) (scales[axis] * (float) shape[axis]);
    }
    // Along a longer axis, coordinates in floats are less accurate than the tolerance.
    if (x.type() != F32
        || Draft.product(shape) > MAX_ELEMENTS
        || Arrays.stream(shape, 2, x.rank()).anyMatch(size -> size < 1 || size > 100)) {
      return x;
    }
    // Unlike PyTorch and the specification, ONNX Runtime skips a cubic resize that keeps the shape.
    boolean cubic = x.rank() == 4 && !Arrays.equals(shape, x.shape());
    String mode = d.oneOf("nearest", "linear", cubic ? "cubic" : "linear");
    // ONNX Runtime interpolates along two or three axes only.
    boolean nearest = mode.equals("nearest") || x.rank() == 3;
    return d.node(
        F32,
        shape,
        nearest && x.exact(),
        "Resize",
        List.of(x, Draft.ABSENT, d.constant(Tensor.of(scales, scales.length))),
        "mode",
        nearest ? "nearest" : mode,
        "nearest_mode",
        d.oneOf("floor", "round_prefer_floor"),
        "coordinate_transformation_mode",
        d.oneOf("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"));
  }

  private static int groups(Draft d, Value x) {
    long groups = d.oneOf(1L, 1L, 1L, 2L, 4L, x.size(1));
    return x.size(1) % groups == 0 ? (int) groups : 1;
  }

  private static long channelsOfGroup(Draft d, int groups) {
    return groups > 4 ? d.oneOf(1, 1, 2) : d.oneOf(1, 1, 2, 3, 8, 16, 17, 32, 64);
  }

  private static boolean isCostly(long[] result, long[] weights, long multiplications) {
    return Math.max(Draft.product(result), Draft.product(weights)) > MAX_ELEMENTS
        || multiplications > MAX_MULTIPLICATIONS;
  }

  private static List<Value> withBias(Draft d, Value x, Value w, long channels) {
    List<Value> operands = new ArrayList<>(List.of(x, w));
    if (d.oneIn(2)) {
      operands.add(d.weights(1, channels));
    }
    return operands;
  }
}
