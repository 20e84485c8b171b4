package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import org.bytedeco.dnnl.global.dnnl;

/** The numbers that oneDNN's C API has for algorithms and arguments. */
final class Codes {
  private Codes() {}

  static int of(Algorithm algorithm) {
    return switch (algorithm) {
      case RELU -> dnnl.dnnl_eltwise_relu;
      case LOGISTIC -> dnnl.dnnl_eltwise_logistic;
      case TANH -> dnnl.dnnl_eltwise_tanh;
      case HARDSWISH -> dnnl.dnnl_eltwise_hardswish;
      case HARDSIGMOID -> dnnl.dnnl_eltwise_hardsigmoid;
      case SWISH -> dnnl.dnnl_eltwise_swish;
      case CLIP -> dnnl.dnnl_eltwise_clip;
      case GELU_ERF -> dnnl.dnnl_eltwise_gelu_erf;
      case GELU_TANH -> dnnl.dnnl_eltwise_gelu_tanh;
      case ELU -> dnnl.dnnl_eltwise_elu;
      case ABS -> dnnl.dnnl_eltwise_abs;
      case SQRT -> dnnl.dnnl_eltwise_sqrt;
      case POW -> dnnl.dnnl_eltwise_pow;
      case ROUND -> dnnl.dnnl_eltwise_round;
      case LINEAR -> dnnl.dnnl_eltwise_linear;
      case ADD -> dnnl.dnnl_binary_add;
      case SUB -> dnnl.dnnl_binary_sub;
      case MUL -> dnnl.dnnl_binary_mul;
      case DIV -> dnnl.dnnl_binary_div;
      case MAX_POOL -> dnnl.dnnl_pooling_max;
      case AVERAGE_WITH_PADDING -> dnnl.dnnl_pooling_avg_include_padding;
      case AVERAGE_WITHOUT_PADDING -> dnnl.dnnl_pooling_avg_exclude_padding;
      case SOFTMAX -> dnnl.dnnl_softmax_accurate;
      case NEAREST -> dnnl.dnnl_resampling_nearest;
      case INTERPOLATE -> dnnl.dnnl_resampling_linear;
      case SUM -> dnnl.dnnl_reduction_sum;
      case MEAN -> dnnl.dnnl_reduction_mean;
    };
  }

  static int of(Role role, PrimitiveOp computation) {
    return switch (role) {
      case SOURCE -> dnnl.DNNL_ARG_SRC;
      case OTHER -> dnnl.DNNL_ARG_SRC_1;
      case WEIGHTS -> dnnl.DNNL_ARG_WEIGHTS;
      case BIAS -> dnnl.DNNL_ARG_BIAS;
      case SCALE -> dnnl.DNNL_ARG_SCALE;
      case SHIFT -> dnnl.DNNL_ARG_SHIFT;
      case ZERO_POINT -> dnnl.DNNL_ARG_ATTR_ZERO_POINTS | dnnl.DNNL_ARG_SRC;
      case WEIGHT_SCALES -> dnnl.DNNL_ARG_ATTR_SCALES | dnnl.DNNL_ARG_WEIGHTS;
      case GRADIENT -> dnnl.DNNL_ARG_DIFF_DST;
      case WINNERS -> dnnl.DNNL_ARG_WORKSPACE;
      case RESULT -> result(computation);
    };
  }

  /** A backward primitive has a number of its own for its result. */
  private static int result(PrimitiveOp computation) {
    if (computation instanceof PrimitiveOp.WeightsGradient) {
      return dnnl.DNNL_ARG_DIFF_WEIGHTS;
    }
    return computation instanceof PrimitiveOp.PoolGradient
        ? dnnl.DNNL_ARG_DIFF_SRC
        : dnnl.DNNL_ARG_DST;
  }
}
