package dev.ingot.compiler.quantize;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Matmul;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Optional;

/** A convolution or a linear layer with constant weights, which can compute in integers. */
record QuantizableLayer(Node node) {
  static Optional<QuantizableLayer> at(Node node) {
    boolean suits =
        (node.is(Convolution.CONV) || (node.is(Matmul.LINEAR) && node.type().rank() > 1))
            && node.operands().stream().skip(1).allMatch(Node::isConstant)
            && !node.operand(0).isConstant()
            && !node.operand(1).type().elementCount().is(0);
    return suits ? Optional.of(new QuantizableLayer(node)) : Optional.empty();
  }

  Node input() {
    return node.operand(0);
  }

  /** Returns the axis of the input that holds its channels. */
  int channelAxis() {
    return node.is(Convolution.CONV) ? 1 : node.type().rank() - 1;
  }

  long inputChannels() {
    int groups =
        node.is(Convolution.CONV) ? node.plainCall().orElseThrow().get(Convolution.GROUPS) : 1;
    return groups * node.operand(1).type().size(1).value();
  }

  /**
   * Returns the layer on {@code x}, with weights that are rounded symmetrically for each output
   * channel. The bias makes up for what that rounding adds to an average result.
   *
   * @param means the mean of each input channel
   * @param bits how many bits a weight may use
   */
  Node quantized(Node x, double[] means, int bits) {
    Tensor original = node.operand(1).load();
    float[] weights = original.toFloatArray();
    int outputs = (int) original.size(0);
    int inputs = (int) original.size(1);
    int width = weights.length / outputs;
    int taps = width / inputs;
    int outputsInGroup = outputs / (means.length / inputs);
    int limit = limit(bits);
    boolean convolves = node.is(Convolution.CONV);
    Tensor bytes =
        Tensor.zeros(ElementType.I8, convolves ? original.shape() : new long[] {inputs, outputs});
    float[] scales = new float[outputs];
    float[] bias =
        node.operands().size() > 2 ? node.operand(2).load().toFloatArray() : new float[outputs];
    for (int out = 0; out < outputs; out++) {
      scales[out] = scale(weights, out * width, width, limit);
      double excess = 0;
      for (int in = 0; in < inputs; in++) {
        int start = out * width + in * taps;
        long[] integers = round(weights, start, taps, scales[out], limit);
        double mean = means[out / outputsInGroup * inputs + in];
        for (int tap = 0; tap < taps; tap++) {
          bytes.setLong(convolves ? start + tap : in * outputs + out, integers[tap]);
          excess += ((double) integers[tap] * scales[out] - weights[start + tap]) * mean;
        }
      }
      bias[out] -= (float) excess;
    }
    return call(x, bytes, scales, Node.constant(Tensor.of(bias, outputs)));
  }

  /**
   * Rounds the taps that meet one channel. Neighbouring pixels are alike, so it is the sum of the
   * errors that counts. The taps that are nearest to a tie go the other way until that is least.
   */
  private static long[] round(float[] weights, int start, int taps, double scale, int limit) {
    long[] integers = new long[taps];
    double excess = 0;
    for (int tap = 0; tap < taps; tap++) {
      integers[tap] = Math.round(weights[start + tap] / scale);
      excess += (double) integers[tap] - weights[start + tap] / scale;
    }
    int step = excess > 0 ? -1 : 1;
    for (long flips = taps == 1 ? 0 : Math.round(Math.abs(excess)); flips > 0; flips--) {
      int nearest = -1;
      double largest = 0;
      for (int tap = 0; tap < taps; tap++) {
        double error = step * (weights[start + tap] / scale - (double) integers[tap]);
        if (error > largest && Math.abs(integers[tap] + step) <= limit) {
          largest = error;
          nearest = tap;
        }
      }
      if (nearest >= 0) {
        integers[nearest] += step;
      }
    }
    return integers;
  }

  /** Seven bits reach 64, the most at which a pair of products cannot saturate 16 bits. */
  private int limit(int bits) {
    // A depthwise convolution has no pairs.
    boolean depthwise =
        node.is(Convolution.CONV)
            && node.operand(1).type().size(1).is(1)
            && node.type().size(1).equals(input().type().size(1));
    return bits == Byte.SIZE || depthwise ? Byte.MAX_VALUE : 1 << (bits - 1);
  }

  private float scale(float[] weights, int start, int count, int limit) {
    float largest = 0;
    for (int i = start; i < start + count; i++) {
      largest = Math.max(largest, Math.abs(weights[i]));
    }
    if (!Float.isFinite(largest)) {
      throw new IngotException(node.place() + ": a weight is " + largest);
    }
    return ScaleAndZeroPoint.step(largest / (double) limit);
  }

  /** A linear layer becomes the matmul that other engines look for, with {@code [in, out]}. */
  private Node call(Node x, Tensor bytes, float[] scales, Node bias) {
    boolean convolves = node.is(Convolution.CONV);
    long[] shape = new long[convolves ? bytes.rank() : 1];
    Arrays.fill(shape, 1);
    shape[0] = scales.length;
    Node weights =
        Node.call(
            Conversion.DEQUANTIZE,
            Node.constant(bytes),
            Node.constant(Tensor.of(scales, shape)),
            Node.constant(Tensor.zeros(ElementType.I8)));
    return convolves
        ? Node.call(node.plainCall().orElseThrow(), x, weights, bias)
        : Node.call(Binary.ADD, Node.call(Matmul.MATMUL, x, weights), bias);
  }
}
