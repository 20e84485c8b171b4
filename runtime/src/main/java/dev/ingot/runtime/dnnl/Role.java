package dev.ingot.runtime.dnnl;

import org.bytedeco.dnnl.global.dnnl;

/** The part that an argument plays in a primitive. */
public enum Role {
  SOURCE(dnnl.DNNL_ARG_SRC),
  /** The right operand of a binary primitive. */
  OTHER(dnnl.DNNL_ARG_SRC_1),
  WEIGHTS(dnnl.DNNL_ARG_WEIGHTS),
  BIAS(dnnl.DNNL_ARG_BIAS),
  SCALE(dnnl.DNNL_ARG_SCALE),
  SHIFT(dnnl.DNNL_ARG_SHIFT),
  /** One {@code i32} that is subtracted from every element of the source. */
  ZERO_POINT(dnnl.DNNL_ARG_ATTR_ZERO_POINTS | dnnl.DNNL_ARG_SRC),
  /** Factors for the sums of an integer product: one, or one for each output channel. */
  WEIGHT_SCALES(dnnl.DNNL_ARG_ATTR_SCALES | dnnl.DNNL_ARG_WEIGHTS),
  /** The gradient of a forward primitive's result. */
  GRADIENT(dnnl.DNNL_ARG_DIFF_DST),
  /** For each result of a max pooling, the number of the tap that won. */
  WINNERS(dnnl.DNNL_ARG_WORKSPACE),
  RESULT(dnnl.DNNL_ARG_DST);

  private final int code;

  Role(int code) {
    this.code = code;
  }

  /** Returns oneDNN's number for the argument. A backward primitive has its own for the result. */
  int code(Computation computation) {
    if (this == RESULT && computation instanceof Computation.WeightsGradient) {
      return dnnl.DNNL_ARG_DIFF_WEIGHTS;
    }
    return this == RESULT && computation instanceof Computation.PoolGradient
        ? dnnl.DNNL_ARG_DIFF_SRC
        : code;
  }
}
