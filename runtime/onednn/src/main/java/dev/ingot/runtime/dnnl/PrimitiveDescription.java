package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.ffi.NativeStrings;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.shape.WindowGeometry;
import java.util.Optional;
import org.bytedeco.dnnl.dnnl_engine;
import org.bytedeco.dnnl.dnnl_memory_desc;
import org.bytedeco.dnnl.dnnl_post_ops;
import org.bytedeco.dnnl.dnnl_primitive;
import org.bytedeco.dnnl.dnnl_primitive_attr;
import org.bytedeco.dnnl.dnnl_primitive_desc;
import org.bytedeco.dnnl.global.dnnl;

/** Translates a request into oneDNN's C API, and owns the primitive descriptor that results. */
final class PrimitiveDescription implements AutoCloseable {
  private static final int INFERENCE = dnnl.dnnl_forward_inference;
  private static final int TRAINING = dnnl.dnnl_forward_training;

  private final PrimitiveRequest request;
  private final dnnl_engine engine = OneDnn.engine();
  private final NativeDescriptors descriptors = new NativeDescriptors();
  private final dnnl_post_ops postOps = new dnnl_post_ops();
  private final dnnl_primitive_attr attributes = new dnnl_primitive_attr();
  private final dnnl_primitive_desc handle = new dnnl_primitive_desc();

  /** The forward primitive that a backward one belongs to. */
  private final dnnl_primitive_desc hint = new dnnl_primitive_desc();

  PrimitiveDescription(PrimitiveRequest request) {
    this.request = request;
  }

  Optional<Offer> offer() {
    int status = describe();
    if (status == dnnl.dnnl_unimplemented || status == dnnl.dnnl_invalid_arguments) {
      return Optional.empty();
    }
    OneDnn.check(status, "describe a primitive");
    Optional<Descriptor.Packed> packing =
        packing(Role.WEIGHTS, dnnl.dnnl_query_weights_md)
            .or(() -> packing(Role.RESULT, dnnl.dnnl_query_diff_weights_md));
    long scratchpadBytes = dnnl.dnnl_memory_desc_get_size(chosen(dnnl.dnnl_query_scratchpad_md));
    return Optional.of(new Offer(request, implementation(), packing, scratchpadBytes));
  }

  /** Generates the primitive's code. The caller owns the result. */
  dnnl_primitive create() {
    OneDnn.check(describe(), "describe a primitive");
    dnnl_primitive primitive = new dnnl_primitive();
    OneDnn.check(dnnl.dnnl_primitive_create(primitive, handle), "create a primitive");
    return primitive;
  }

  @Override
  public void close() {
    dnnl.dnnl_primitive_desc_destroy(handle);
    dnnl.dnnl_primitive_desc_destroy(hint);
    dnnl.dnnl_primitive_attr_destroy(attributes);
    dnnl.dnnl_post_ops_destroy(postOps);
    descriptors.close();
  }

  private int describe() {
    setAttributes();
    PrimitiveOp computation = request.computation();
    dnnl_memory_desc source = argument(Role.SOURCE);
    dnnl_memory_desc result = argument(Role.RESULT);
    if (computation instanceof PrimitiveOp.Convolve convolve) {
      return describe(convolve, source, result);
    }
    if (computation instanceof PrimitiveOp.Gemm) {
      return dnnl.dnnl_matmul_primitive_desc_create(
          handle, engine, source, argument(Role.WEIGHTS), argument(Role.BIAS), result, attributes);
    }
    if (computation instanceof PrimitiveOp.Pooling pool) {
      return describe(
          handle,
          pool,
          request.arguments().containsKey(Role.WINNERS) ? TRAINING : INFERENCE,
          source,
          result);
    }
    if (computation instanceof PrimitiveOp.WeightsGradient gradient) {
      return describe(gradient, source, result);
    }
    if (computation instanceof PrimitiveOp.PoolGradient gradient) {
      return describe(gradient, result);
    }
    if (computation instanceof PrimitiveOp.Eltwise eltwise) {
      return describe(eltwise.function(), source, result);
    }
    if (computation instanceof PrimitiveOp.Arithmetic arithmetic) {
      return dnnl.dnnl_binary_primitive_desc_create(
          handle,
          engine,
          Codes.of(arithmetic.algorithm()),
          source,
          argument(Role.OTHER),
          result,
          attributes);
    }
    if (computation instanceof PrimitiveOp.Softmax softmax) {
      return dnnl.dnnl_softmax_forward_primitive_desc_create(
          handle, engine, INFERENCE, Codes.of(softmax.algorithm()), source, result, 1, attributes);
    }
    if (computation instanceof PrimitiveOp.Normalize normalize) {
      return describe(normalize, source, result);
    }
    if (computation instanceof PrimitiveOp.Resample resample) {
      return dnnl.dnnl_resampling_forward_primitive_desc_create(
          handle,
          engine,
          INFERENCE,
          Codes.of(resample.algorithm()),
          (float[]) null,
          source,
          result,
          attributes);
    }
    if (computation instanceof PrimitiveOp.Reduction reduce) {
      return dnnl.dnnl_reduction_primitive_desc_create(
          handle, engine, Codes.of(reduce.algorithm()), source, result, 0, 0, attributes);
    }
    return dnnl.dnnl_reorder_primitive_desc_create(
        handle, source, engine, result, engine, attributes);
  }

  private int describe(
      PrimitiveOp.Convolve convolve, dnnl_memory_desc source, dnnl_memory_desc result) {
    WindowGeometry window = convolve.window();
    dnnl_memory_desc weights = argument(Role.WEIGHTS);
    dnnl_memory_desc bias = argument(Role.BIAS);
    long[] strides = window.strides().toArray();
    long[] before = window.padsBefore().toArray();
    long[] after = window.padsAfter().toArray();
    return convolve.transposed()
        ? dnnl.dnnl_deconvolution_forward_primitive_desc_create(
            handle,
            engine,
            INFERENCE,
            dnnl.dnnl_deconvolution_direct,
            source,
            weights,
            bias,
            result,
            strides,
            gaps(window),
            before,
            after,
            attributes)
        : dnnl.dnnl_convolution_forward_primitive_desc_create(
            handle,
            engine,
            INFERENCE,
            dnnl.dnnl_convolution_direct,
            source,
            weights,
            bias,
            result,
            strides,
            gaps(window),
            before,
            after,
            attributes);
  }

  private int describe(
      PrimitiveOp.WeightsGradient conv, dnnl_memory_desc source, dnnl_memory_desc result) {
    WindowGeometry window = conv.window();
    // On a CPU, the gradient of weights needs no hint.
    return dnnl.dnnl_convolution_backward_weights_primitive_desc_create(
        handle,
        engine,
        dnnl.dnnl_convolution_direct,
        source,
        result,
        new dnnl_memory_desc(),
        argument(Role.GRADIENT),
        window.strides().toArray(),
        gaps(window),
        window.padsBefore().toArray(),
        window.padsAfter().toArray(),
        hint,
        attributes);
  }

  private int describe(PrimitiveOp.PoolGradient gradient, dnnl_memory_desc result) {
    PrimitiveOp.Pooling pool = gradient.pool();
    WindowGeometry window = pool.window();
    int status = describe(hint, pool, TRAINING, result, argument(Role.GRADIENT));
    return status != dnnl.dnnl_success
        ? status
        : dnnl.dnnl_pooling_backward_primitive_desc_create(
            handle,
            engine,
            Codes.of(pool.algorithm()),
            result,
            argument(Role.GRADIENT),
            window.strides().toArray(),
            pool.kernel().toArray(),
            gaps(window),
            window.padsBefore().toArray(),
            window.padsAfter().toArray(),
            hint,
            attributes);
  }

  private int describe(
      dnnl_primitive_desc into,
      PrimitiveOp.Pooling pool,
      int purpose,
      dnnl_memory_desc source,
      dnnl_memory_desc result) {
    WindowGeometry window = pool.window();
    return dnnl.dnnl_pooling_forward_primitive_desc_create(
        into,
        engine,
        purpose,
        Codes.of(pool.algorithm()),
        source,
        result,
        window.strides().toArray(),
        pool.kernel().toArray(),
        gaps(window),
        window.padsBefore().toArray(),
        window.padsAfter().toArray(),
        attributes);
  }

  private int describe(Fused.Eltwise f, dnnl_memory_desc source, dnnl_memory_desc result) {
    return dnnl.dnnl_eltwise_forward_primitive_desc_create(
        handle,
        engine,
        INFERENCE,
        Codes.of(f.algorithm()),
        source,
        result,
        f.alpha(),
        f.beta(),
        attributes);
  }

  private int describe(
      PrimitiveOp.Normalize normalize, dnnl_memory_desc source, dnnl_memory_desc result) {
    return dnnl.dnnl_layer_normalization_forward_primitive_desc_create(
        handle,
        engine,
        INFERENCE,
        source,
        result,
        new dnnl_memory_desc(),
        normalize.epsilon(),
        flags(normalize),
        attributes);
  }

  /** oneDNN counts the elements between taps, where ONNX gives their distance. */
  private static long[] gaps(WindowGeometry window) {
    return window.dilations().stream().map(dilation -> dilation - 1).toArray();
  }

  private int flags(PrimitiveOp.Normalize normalize) {
    return (normalize.subtractsMean() ? 0 : dnnl.dnnl_rms_norm)
        | (request.arguments().containsKey(Role.SCALE) ? dnnl.dnnl_use_scale : 0)
        | (request.arguments().containsKey(Role.SHIFT) ? dnnl.dnnl_use_shift : 0);
  }

  private void setAttributes() {
    OneDnn.check(dnnl.dnnl_primitive_attr_create(attributes), "create attributes");
    OneDnn.check(
        dnnl.dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl.dnnl_scratchpad_mode_user),
        "set the scratchpad mode");
    // Otherwise ONEDNN_DEFAULT_FPMATH_MODE in the environment would round f32 operands.
    OneDnn.check(
        dnnl.dnnl_primitive_attr_set_fpmath_mode(attributes, dnnl.dnnl_fpmath_mode_strict),
        "set the precision");
    if (request.arguments().containsKey(Role.ZERO_POINT)) {
      OneDnn.check(
          dnnl.dnnl_primitive_attr_set_zero_points_mask(attributes, dnnl.DNNL_ARG_SRC, 0),
          "set a zero point");
    }
    if (request.arguments().get(Role.WEIGHT_SCALES) instanceof Descriptor.Exact scales) {
      int axes = scales.layout().count() == 1 ? 0 : outputAxesOfWeights();
      OneDnn.check(
          dnnl.dnnl_primitive_attr_set_scales_mask(attributes, dnnl.DNNL_ARG_WEIGHTS, axes),
          "set scales");
    }
    OneDnn.check(dnnl.dnnl_post_ops_create(postOps), "create post-ops");
    Fused.flattened(request.postOps())
        .forEach(postOp -> OneDnn.check(append(postOp), "append a post-op"));
    OneDnn.check(dnnl.dnnl_primitive_attr_set_post_ops(attributes, postOps), "set post-ops");
  }

  /** Returns a bit for each axis of the weights along which the output channels run. */
  private int outputAxesOfWeights() {
    int rank = NativeDescriptors.rank(argument(Role.WEIGHTS));
    if (request.computation() instanceof PrimitiveOp.Gemm) {
      return 1 << (rank - 1);
    }
    boolean grouped = rank > NativeDescriptors.rank(argument(Role.SOURCE));
    return grouped ? 0b11 : 0b1;
  }

  private int append(Fused postOp) {
    if (postOp instanceof Fused.Eltwise f) {
      return dnnl.dnnl_post_ops_append_eltwise(
          postOps, Codes.of(f.algorithm()), f.alpha(), f.beta());
    }
    if (postOp instanceof Fused.Arithmetic f) {
      return dnnl.dnnl_post_ops_append_binary(
          postOps, Codes.of(f.algorithm()), descriptors.of(f.operand()));
    }
    return dnnl.dnnl_post_ops_append_sum(
        postOps, ((Fused.Sum) postOp).scale(), 0, dnnl.dnnl_data_type_undef);
  }

  /** Returns an argument's descriptor, or a null pointer if the request does not have it. */
  private dnnl_memory_desc argument(Role role) {
    Descriptor descriptor = request.arguments().get(role);
    return descriptor == null ? new dnnl_memory_desc() : descriptors.of(descriptor);
  }

  private Optional<Descriptor.Packed> packing(Role role, int query) {
    return request.arguments().get(role) instanceof Descriptor.Any any
        ? Optional.of(NativeDescriptors.read(chosen(query), any.shape().product()))
        : Optional.empty();
  }

  private dnnl_memory_desc chosen(int query) {
    return dnnl.dnnl_primitive_desc_query_md(handle, query, 0);
  }

  private String implementation() {
    try (NativeMemory cell = new NativeMemory(Long.BYTES)) {
      long address = cell.span().address();
      OneDnn.check(
          dnnl.dnnl_primitive_desc_query(
              handle, dnnl.dnnl_query_impl_info_str, 0, new Address(address)),
          "name an implementation");
      return NativeStrings.at(cell.span().buffer(0, Long.BYTES).getLong());
    }
  }
}
