package dev.ingot.compiler.quantize;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Conversion;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;

/** The 256 numbers {@code (byte - zero) * scale} that the unsigned bytes of a value stand for. */
record ScaleAndZeroPoint(float scale, int zero) {
  private static final int STEPS = 255;

  /** Products and quotients of a few scales stay normal floats if none is below this. */
  private static final float SMALLEST_STEP = 1e-12f;

  /** Spreads the bytes over a range that includes zero, so that one of them is exactly zero. */
  static ScaleAndZeroPoint spanning(double low, double high) {
    float scale = high == low ? 1 : step((high - low) / STEPS);
    return new ScaleAndZeroPoint(scale, (int) Math.min(STEPS, Math.rint(-low / scale)));
  }

  static float step(double wanted) {
    return Math.max((float) wanted, SMALLEST_STEP);
  }

  /** Returns {@code x} rounded to these numbers, as a quantisation and its inverse. */
  Node round(Node x) {
    Tensor zeroPoint = Tensor.zeros(ElementType.U8);
    zeroPoint.setLong(0, zero);
    Node scaleNode = Node.literal(scale);
    Node zeroNode = Node.constant(zeroPoint);
    return Node.call(
        Conversion.DEQUANTIZE,
        Node.call(Conversion.QUANTIZE, x, scaleNode, zeroNode),
        scaleNode,
        zeroNode);
  }
}
