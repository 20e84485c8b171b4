package dev.ingot.runtime.program;

import dev.ingot.tensor.ElementType;
import org.jetbrains.annotations.ApiStatus;

/** A function of one element. All take {@code f32} alone, unless they say otherwise. */
@UsedByGeneratedCode
public enum Unary {
  /** Also on integers. */
  RELU(0),
  SIGMOID(0),
  TANH(0),
  HARDSWISH(0),
  /** With the parameters alpha and beta: {@code alpha * x + beta}, clipped to [0, 1]. */
  HARDSIGMOID(2),
  SILU(0),
  /** With the slope of negative values as its parameter. */
  LEAKY_RELU(1),
  /** With the parameters min and max, which may be infinite. If min is the larger, max wins. */
  CLIP(2),
  GELU(0),
  GELU_TANH(0),
  /** With the parameter alpha. */
  ELU(1),
  SOFTPLUS(0),
  MISH(0),
  /** Also on integers. */
  ABS(0),
  /** Also on integers. */
  NEG(0),
  /** Also on integers. */
  SIGN(0),
  EXP(0),
  LOG(0),
  SQRT(0),
  RECIPROCAL(0),
  ERF(0),
  FLOOR(0),
  CEIL(0),
  /** Rounds halves to the even neighbour. */
  ROUND(0),
  SIN(0),
  COS(0),
  /** On {@code bool} alone. */
  NOT(0);

  private final int parameterCount;

  Unary(int parameterCount) {
    this.parameterCount = parameterCount;
  }

  @ApiStatus.Internal
  public int parameterCount() {
    return parameterCount;
  }

  boolean accepts(ElementType type) {
    return switch (this) {
      case NOT -> type == ElementType.BOOL;
      case RELU, ABS, NEG, SIGN -> type != ElementType.BOOL;
      default -> type == ElementType.F32;
    };
  }
}
