package dev.ingot.runtime.program;

/** A way to fold many elements into one. Folding none gives the identity, or NaN for a mean. */
@UsedByGeneratedCode
public enum Reduction {
  SUM,
  MEAN,
  MAX,
  MIN,
  PROD
}
