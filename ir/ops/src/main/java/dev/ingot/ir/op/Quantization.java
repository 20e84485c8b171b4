package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;

/** Ops that choose how a value is quantised while the model runs. */
public enum Quantization implements Op {
  /**
   * The scale and the zero point, as {@code f32[2]}, that spread 256 unsigned levels over all
   * elements and zero. If that range is empty the scale is 1. If it is not finite the scale is NaN,
   * so that no result depends on the unspecified integer that a NaN is quantised to.
   */
  DYNAMIC_LEVELS;

  @Override
  public Signature signature() {
    return Signature.of(1);
  }

  @Override
  public TensorType infer(Inference in) {
    in.expectFloats();
    return TensorType.of(ElementType.F32, 2);
  }

  /** Each step rounds to a float, as ONNX defines it, since a level's ties depend on that. */
  @Override
  public Tensor evaluate(Evaluation in) {
    float low = 0;
    float high = 0;
    for (float element : in.operand(0).toFloatArray()) {
      low = Math.min(low, element);
      high = Math.max(high, element);
    }
    float step = (high - low) / 255;
    float scale = step == 0 ? 1 : Float.isFinite(step) ? step : Float.NaN;
    return Tensor.of(new float[] {scale, Math.min((int) Math.rint(-low / scale), 255)}, 2);
  }
}
