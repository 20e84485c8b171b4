package dev.ingot.runtime.primitive;

import java.util.Locale;

/** The functions that oneDNN's primitives and post-ops compute, under oneDNN's names. */
public enum Algorithm {
  RELU,
  LOGISTIC,
  TANH,
  HARDSWISH,
  HARDSIGMOID,
  SWISH,
  CLIP,
  GELU_ERF,
  GELU_TANH,
  ELU,
  ABS,
  SQRT,
  POW,
  ROUND,
  LINEAR,
  ADD,
  SUB,
  MUL,
  DIV,
  MAX_POOL,
  AVERAGE_WITH_PADDING,
  AVERAGE_WITHOUT_PADDING,
  SOFTMAX,
  NEAREST,
  INTERPOLATE,
  SUM,
  MEAN;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
