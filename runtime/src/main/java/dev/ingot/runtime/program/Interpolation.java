package dev.ingot.runtime.program;

/** How a resize computes an element from its neighbours in the source. */
@UsedByGeneratedCode
public enum Interpolation {
  NEAREST,
  LINEAR,
  CUBIC
}
