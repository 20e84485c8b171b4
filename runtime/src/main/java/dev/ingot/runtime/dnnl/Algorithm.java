package dev.ingot.runtime.dnnl;

import java.util.Locale;
import org.bytedeco.dnnl.global.dnnl;

/** The functions that oneDNN's primitives and post-ops compute, under oneDNN's names. */
public enum Algorithm {
  RELU(dnnl.dnnl_eltwise_relu),
  LOGISTIC(dnnl.dnnl_eltwise_logistic),
  TANH(dnnl.dnnl_eltwise_tanh),
  HARDSWISH(dnnl.dnnl_eltwise_hardswish),
  HARDSIGMOID(dnnl.dnnl_eltwise_hardsigmoid),
  SWISH(dnnl.dnnl_eltwise_swish),
  CLIP(dnnl.dnnl_eltwise_clip),
  GELU_ERF(dnnl.dnnl_eltwise_gelu_erf),
  GELU_TANH(dnnl.dnnl_eltwise_gelu_tanh),
  ELU(dnnl.dnnl_eltwise_elu),
  ABS(dnnl.dnnl_eltwise_abs),
  SQRT(dnnl.dnnl_eltwise_sqrt),
  POW(dnnl.dnnl_eltwise_pow),
  ROUND(dnnl.dnnl_eltwise_round),
  LINEAR(dnnl.dnnl_eltwise_linear),
  ADD(dnnl.dnnl_binary_add),
  SUB(dnnl.dnnl_binary_sub),
  MUL(dnnl.dnnl_binary_mul),
  DIV(dnnl.dnnl_binary_div),
  MAX_POOL(dnnl.dnnl_pooling_max),
  AVERAGE_WITH_PADDING(dnnl.dnnl_pooling_avg_include_padding),
  AVERAGE_WITHOUT_PADDING(dnnl.dnnl_pooling_avg_exclude_padding),
  SOFTMAX(dnnl.dnnl_softmax_accurate),
  NEAREST(dnnl.dnnl_resampling_nearest),
  INTERPOLATE(dnnl.dnnl_resampling_linear),
  SUM(dnnl.dnnl_reduction_sum),
  MEAN(dnnl.dnnl_reduction_mean);

  final int code;

  Algorithm(int code) {
    this.code = code;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
