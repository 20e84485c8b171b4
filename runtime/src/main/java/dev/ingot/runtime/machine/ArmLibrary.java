package dev.ingot.runtime.machine;

import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.Computation;
import dev.ingot.runtime.primitive.Request;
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
  String implementation(Request request) {
    Computation computation = request.computation();
    if (computation instanceof Computation.Convolve conv) {
      String gemm = multipliesBytes(request) ? "gemm_s8u8s32:ref" : "gemm:ref";
      return (conv.transposed() ? "conv:any+" : "")
          + (result(request).isBlocked() ? REFERENCE : gemm);
    }
    if (computation instanceof Computation.WeightsGradient) {
      return "gemm:ref";
    }
    if (computation instanceof Computation.Multiply) {
      return multipliesBytes(request) ? "gemm:jit" : "gemm:jit:f32";
    }
    if (computation instanceof Computation.Reorder) {
      return "jit:uni";
    }
    if (computation instanceof Computation.Eltwise eltwise) {
      return VECTORIZED.contains(eltwise.function().algorithm()) ? "jit:asimd" : REFERENCE;
    }
    if (computation instanceof Computation.Pool
        || computation instanceof Computation.PoolGradient) {
      return result(request).type() == ElementType.F32 && isChannelsLast(result(request))
          ? "simple_nhwc:any"
          : REFERENCE;
    }
    return computation instanceof Computation.Normalize
            || computation instanceof Computation.Resample
        ? "simple:any"
        : REFERENCE;
  }
}
