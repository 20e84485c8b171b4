package dev.ingot.runtime.program;

/** How a resize computes an element from its neighbours in the source. */
public enum Interpolation {
  NEAREST,
  LINEAR,
  CUBIC
}
