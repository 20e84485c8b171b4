package dev.ingot.compiler.differential;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.compiler.differential.Draft.Value;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Steps on 8-bit tensors. Scales are powers of two, so that no result depends on rounding. */
final class QuantizedSteps {
  private static final double SCALE = 0x1p-5;

  private static final int MAX_BIAS = 5000;

  /** With at most so many products of two bytes, a sum in floats is exact. */
  private static final long EXACT_TERMS = ((1 << 24) - MAX_BIAS) / (255 * 255);

  private QuantizedSteps() {}

  /** Quantises exact floats, and dequantises bytes. */
  static Value convert(Draft d, Value x) {
    if (x.type().bytes() == 1) {
      return dequantize(d, x, SCALE);
    }
    if (x.type() != F32 || !x.exact()) {
      return x;
    }
    ElementType type = d.oneOf(U8, U8, I8);
    Value zero = d.scalar(type, (type == U8 ? 128 : 0) + d.oneOf(0, 0, -9));
    return d.node(type, x.shape(), true, "QuantizeLinear", List.of(x, d.scalar(F32, SCALE), zero));
  }

  /** Convolves bytes, as {@code ConvInteger} or as a {@code Conv} of dequantised operands. */
  static Value convolve(Draft d, Value x, ImageSteps.Convolution conv) {
    if (d.oneIn(3)) {
      Value w = weights(d, x, conv.weights());
      List<Value> operands = List.of(x, w, zeroPoint(d, x), zeroPoint(d, w));
      return scaledSums(
          d, d.node(I32, conv.result(), true, "ConvInteger", operands, conv.attributes()));
    }
    Value w = d.constant(d.oneOf(I8, I8, I8, U8), conv.weights());
    double scale = 0x1p-7 / Long.highestOneBit((long) Math.sqrt((double) conv.terms()));
    List<Value> operands = new ArrayList<>(List.of(dequantize(d, x, SCALE)));
    if (d.oneIn(2)) {
      operands.add(dequantize(d, w, scale));
    } else {
      operands.addAll(weightsAndBiasByChannel(d, w, scale));
    }
    Value y =
        d.node(
            F32, conv.result(), conv.terms() <= EXACT_TERMS, "Conv", operands, conv.attributes());
    return d.oneIn(2) ? y : convert(d, d.oneIn(2) ? y : d.moved(y.shape(), "Relu", List.of(y)));
  }

  /** Dequantises as quantisation tools do: symmetric, with a scale for each output channel. */
  private static List<Value> weightsAndBiasByChannel(Draft d, Value w, double scale) {
    int channels = (int) w.size(0);
    Tensor scales = Tensor.zeros(F32, channels);
    Tensor biasScales = Tensor.zeros(F32, channels);
    Tensor bias = Tensor.zeros(I32, channels);
    for (int i = 0; i < channels; i++) {
      scales.setDouble(i, scale / d.oneOf(1, 2, 4));
      biasScales.setDouble(i, scales.getDouble(i) * SCALE);
      bias.setLong(i, d.between(-MAX_BIAS, MAX_BIAS));
    }
    return List.of(
        byChannel(d, w, d.constant(scales)),
        byChannel(d, d.constant(bias), d.constant(biasScales)));
  }

  private static Value byChannel(Draft d, Value integers, Value scales) {
    return d.node(
        F32, integers.shape(), true, "DequantizeLinear", List.of(integers, scales), "axis", 0);
  }

  /** Returns weights for an integer op on {@code x}. */
  static Value weights(Draft d, Value x, long... shape) {
    if (d.oneIn(2)) {
      return d.constant(x.type(), shape);
    }
    // Without VNNI, ONNX Runtime saturates a pair of u8 by i8 products unless these are small.
    Tensor small = Tensor.zeros(I8, shape);
    IntStream.range(0, small.elementCount()).forEach(i -> small.setLong(i, d.between(-64, 64)));
    return d.constant(small);
  }

  /** Returns a zero point for {@code bytes}: zero, the middle of their range, or any. */
  static Value zeroPoint(Draft d, Value bytes) {
    int middle = bytes.type() == U8 ? 128 : 0;
    return d.scalar(bytes.type(), d.oneOf(0, middle, middle, middle + d.between(-128, 127)));
  }

  /** Leaves the sums of an integer op as they are, or scales them to floats. */
  static Value scaledSums(Draft d, Value sums) {
    if (d.oneIn(3)) {
      return sums;
    }
    Value floats = d.rounded(sums.shape(), "Cast", List.of(sums), "to", 1);
    return d.rounded(sums.shape(), "Mul", List.of(floats, d.scalar(F32, 0x1p-18)));
  }

  private static Value dequantize(Draft d, Value bytes, double scale) {
    List<Value> operands = List.of(bytes, d.scalar(F32, scale), zeroPoint(d, bytes));
    return d.node(F32, bytes.shape(), true, "DequantizeLinear", operands);
  }
}
