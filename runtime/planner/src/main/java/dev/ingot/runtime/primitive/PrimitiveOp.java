package dev.ingot.runtime.primitive;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;

/**
 * What a primitive computes.
 *
 * <p>Windows keep ONNX's conventions here, and are translated when the primitive is described.
 */
public sealed interface PrimitiveOp {
  /** Returns the name under which a plan shows the step. */
  String kind();

  /** A convolution, whose weights are output-major whether or not it is transposed. */
  record Convolve(WindowGeometry window, Dims kernel, boolean transposed) implements PrimitiveOp {
    @Override
    public String kind() {
      return transposed ? "conv_transpose" : "conv";
    }
  }

  /** A matmul of operands of equal rank. */
  record Gemm() implements PrimitiveOp {
    @Override
    public String kind() {
      return "matmul";
    }
  }

  /** A pooling. */
  record Pooling(Algorithm algorithm, WindowGeometry window, Dims kernel) implements PrimitiveOp {
    @Override
    public String kind() {
      return "pool";
    }
  }

  /** The gradient of a convolution's weights. */
  record WeightsGradient(WindowGeometry window) implements PrimitiveOp {
    @Override
    public String kind() {
      return "conv_weights_gradient";
    }
  }

  /** The gradient of a pooling's source. */
  record PoolGradient(Pooling pool) implements PrimitiveOp {
    @Override
    public String kind() {
      return "pool_gradient";
    }
  }

  /** A function of each element. */
  record Eltwise(Fused.Eltwise function) implements PrimitiveOp {
    @Override
    public String kind() {
      return function.toString();
    }
  }

  /** A function of two operands, of which the second may broadcast. */
  record Arithmetic(Algorithm algorithm) implements PrimitiveOp {
    @Override
    public String kind() {
      return algorithm.toString();
    }
  }

  /** A copy into another layout or element type. */
  record Reorder() implements PrimitiveOp {
    @Override
    public String kind() {
      return "reorder";
    }
  }

  /** A softmax along the last axis. */
  record Softmax(Algorithm algorithm) implements PrimitiveOp {
    @Override
    public String kind() {
      return algorithm.toString();
    }
  }

  /** A normalisation of the last axis. */
  record Normalize(float epsilon, boolean subtractsMean) implements PrimitiveOp {
    @Override
    public String kind() {
      return subtractsMean ? "layer_norm" : "rms_norm";
    }
  }

  /** A resize of the spatial axes, with half-pixel coordinates. */
  record Resample(Algorithm algorithm) implements PrimitiveOp {
    @Override
    public String kind() {
      return "resize";
    }
  }

  /** A reduction of the axes that have size 1 in the result. */
  record Reduction(Algorithm algorithm) implements PrimitiveOp {
    @Override
    public String kind() {
      return "reduce";
    }
  }
}
