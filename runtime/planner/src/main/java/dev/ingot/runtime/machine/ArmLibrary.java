package dev.ingot.runtime.machine;

import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.tensor.ElementType;
import java.util.Set;

/**
 * Names the code that oneDNN 3.11 picks on a Neoverse N1. JavaCPP's build has no Arm Compute
 * Library, so most of it is reference code.
 */
final class ArmLibrary extends StatedLibrary {
  private static final Set<Algorithm> VECTORIZED =
      Set.of(
          Algorithm.RELU,
          Algorithm.HARDSWISH,
          Algorithm.HARDSIGMOID,
          Algorithm.CLIP,
          Algorithm.ABS,
          Algorithm.SQRT,
          Algorithm.ROUND,
          Algorithm.LINEAR);

  @Override
  public boolean hasVnni() {
    return false;
  }

  @Override
  public boolean hasAvx512() {
    return false;
  }

  @Override
  public Bf16 bf16() {
    return Bf16.NONE;
  }

  @Override
  String implementation(PrimitiveRequest request) {
    PrimitiveOp computation = request.computation();
    if (computation instanceof PrimitiveOp.Convolve conv) {
      String gemm = multipliesBytes(request) ? "gemm_s8u8s32:ref" : "gemm:ref";
      return (conv.transposed() ? "conv:any+" : "")
          + (result(request).isBlocked() ? REFERENCE : gemm);
    }
    if (computation instanceof PrimitiveOp.WeightsGradient) {
      return "gemm:ref";
    }
    if (computation instanceof PrimitiveOp.Gemm) {
      return multipliesBytes(request) ? "gemm:jit" : "gemm:jit:f32";
    }
    if (computation instanceof PrimitiveOp.Reorder) {
      return "jit:uni";
    }
    if (computation instanceof PrimitiveOp.Eltwise eltwise) {
      return VECTORIZED.contains(eltwise.function().algorithm()) ? "jit:asimd" : REFERENCE;
    }
    if (computation instanceof PrimitiveOp.Pooling
        || computation instanceof PrimitiveOp.PoolGradient) {
      return result(request).type() == ElementType.F32 && isChannelsLast(result(request))
          ? "simple_nhwc:any"
          : REFERENCE;
    }
    return computation instanceof PrimitiveOp.Normalize
            || computation instanceof PrimitiveOp.Resample
        ? "simple:any"
        : REFERENCE;
  }
}
