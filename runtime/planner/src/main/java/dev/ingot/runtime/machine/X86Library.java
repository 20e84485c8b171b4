package dev.ingot.runtime.machine;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.Optional;

/**
 * Names the code that oneDNN 3.11 picks on x86. The rules are those that it shows on AVX2 without
 * VNNI, and AVX-512 has the same families of kernels with wider vectors.
 */
final class X86Library extends StatedLibrary {

  private final boolean avx512;

  X86Library(Isa isa) {
    this.avx512 = isa == Isa.AVX512;
  }

  @Override
  public boolean hasVnni() {
    return avx512;
  }

  @Override
  public boolean hasAvx512() {
    return avx512;
  }

  @Override
  public Bf16 bf16() {
    return avx512 ? Bf16.NATIVE : Bf16.NONE;
  }

  @Override
  String implementation(PrimitiveRequest request) {
    PrimitiveOp computation = request.computation();
    if (computation instanceof PrimitiveOp.Convolve conv) {
      return conv.transposed() ? transposedConvolution(conv, request) : convolution(conv, request);
    }
    if (computation instanceof PrimitiveOp.Gemm) {
      return matmul(request);
    }
    if (computation instanceof PrimitiveOp.Reorder) {
      return reorder(request);
    }
    if (computation instanceof PrimitiveOp.Pooling pool) {
      return pooling(pool, request);
    }
    if (computation instanceof PrimitiveOp.PoolGradient gradient) {
      return pooling(gradient.pool(), request);
    }
    if (computation instanceof PrimitiveOp.Arithmetic) {
      return result(request).block() > lanes() ? REFERENCE : "jit:uni";
    }
    if (computation instanceof PrimitiveOp.Normalize) {
      return hasFullOperand(request) ? "simple:any" : "jit:uni";
    }
    return computation instanceof PrimitiveOp.Resample && hasFullOperand(request)
        ? REFERENCE
        : "jit:" + isa();
  }

  /**
   * The general GEMM takes one row by a plain matrix on AVX2, and a batch with a post-op whose
   * operand repeats along the rows.
   */
  private String matmul(PrimitiveRequest request) {
    if (multipliesBytes(request) && !avx512) {
      return "gemm:jit";
    }
    Layout result = result(request);
    Optional<Layout> right = request.layout(Role.WEIGHTS);
    if (!avx512
        && result.shape().fromEnd(2) == 1
        && right.isPresent()
        && right.get().strides().fromEnd(1) == 1) {
      return "gemm:jit:f32";
    }
    for (Fused postOp : request.postOps()) {
      if (result.rank() > 2
          && postOp instanceof Fused.Arithmetic arithmetic
          && arithmetic.operand() instanceof Descriptor.Exact operand
          && operand.layout().count() > 1
          && operand.layout().count() < result.count()) {
        return "gemm:jit:f32";
      }
    }
    return "brg_matmul:" + isa(request);
  }

  private String convolution(PrimitiveOp.Convolve conv, PrimitiveRequest request) {
    boolean pointwise =
        conv.kernel().product() == 1 && conv.window().equals(conv.window().withoutPads());
    Groups groups = Groups.of(request);
    if (multipliesBytes(request) && !avx512) {
      return pointwise ? "jit_uni_int8_1x1:avx2" : "jit_uni_int8:avx2";
    }
    if (isChannelsLast(result(request))) {
      return (groups.isDepthwise() ? "brdgmm_dw:" : pointwise ? "brgconv_1x1:" : "brg_conv_fwd:")
          + isa(request);
    }
    if (!result(request).isBlocked()) {
      return "x64:gemm:jit";
    }
    boolean plainSource = !source(request).isBlocked();
    boolean fillsBlocks =
        groups.count() == 1
            ? plainSource == (groups.inputs() <= 3)
            : groups.isDepthwise()
                || (groups.inputs() % lanes() == 0 && groups.outputs() % lanes() == 0);
    if (result(request).block() != lanes() || !fillsBlocks) {
      return REFERENCE;
    }
    return (groups.isDepthwise() ? "jit_dw:" : pointwise && !plainSource ? "jit_1x1:" : "jit:")
        + isa();
  }

  /**
   * For rows that its stride does not divide, or groups of one channel, oneDNN runs the gradient of
   * a convolution.
   */
  private String transposedConvolution(PrimitiveOp.Convolve conv, PrimitiveRequest request) {
    if (!isChannelsLast(result(request))) {
      return "conv:any+" + convolution(conv, request);
    }
    if (Groups.of(request).isDepthwise()) {
      return "conv:any+jit_dw:" + isa();
    }
    Dims strides = conv.window().strides();
    String inner =
        strides.product() > 1 ? "brgconv_strided:" + isa(request) : convolution(conv, request);
    boolean even = result(request).shape().fromEnd(1) % strides.fromEnd(1) == 0;
    return (even ? "brg_deconv:" + isa(request) : "conv:any") + "+" + inner;
  }

  private String pooling(PrimitiveOp.Pooling pool, PrimitiveRequest request) {
    Layout result = result(request);
    if (pool.window().dilations().product() > 1
        || (result.isBlocked() && result.block() != lanes())) {
      return REFERENCE;
    }
    return (result.type() == ElementType.F32 ? "jit:" : "jit_int:") + isa();
  }

  private static String reorder(PrimitiveRequest request) {
    if (!(request.arguments().get(Role.SOURCE) instanceof Descriptor.Exact from
        && request.arguments().get(Role.RESULT) instanceof Descriptor.Exact to)) {
      return "jit:uni";
    }
    Layout source = from.layout();
    Layout result = to.layout();
    if (source.is(result.format()) && result.is(result.format())) {
      return "jit_direct_copy:uni";
    }
    return isTransposedInBlocks(source, result) || isTransposedInBlocks(result, source)
        ? "jit:blk"
        : "jit:uni";
  }

  /** Tells whether planes of pixels become pixels of 8 or 16 channels. */
  private static boolean isTransposedInBlocks(Layout planes, Layout pixels) {
    if (planes.rank() < 3
        || planes.shape().from(2).product() == 1
        || !planes.is(MemoryFormat.rowMajor(planes.rank()))) {
      return false;
    }
    long channels =
        pixels.isBlocked() ? pixels.block() : isChannelsLast(pixels) ? pixels.shape().get(1) : 0;
    return channels == 8 || channels == 16;
  }

  private int lanes() {
    return (avx512 ? Isa.AVX512 : Isa.AVX2).lanes();
  }

  private String isa() {
    return avx512 ? "avx512_core" : "avx2";
  }

  /** Returns the extension that multiplies the request's factors. */
  private String isa(PrimitiveRequest request) {
    if (request.arguments().get(Role.SOURCE) instanceof Descriptor.Bf16) {
      return "avx512_core_bf16";
    }
    return multipliesBytes(request) ? "avx512_core_vnni" : isa();
  }

  /** The groups of a convolution, and the channels of each. */
  private record Groups(long count, long outputs, long inputs) {
    static Groups of(PrimitiveRequest request) {
      Layout source = source(request);
      Descriptor weights = request.arguments().get(Role.WEIGHTS);
      long count =
          weights instanceof Descriptor.Any any && any.shape().rank() > source.rank()
              ? any.shape().get(0)
              : 1;
      return new Groups(
          count, result(request).shape().get(1) / count, source.shape().get(1) / count);
    }

    boolean isDepthwise() {
      return count > 1 && outputs == 1 && inputs == 1;
    }
  }
}
