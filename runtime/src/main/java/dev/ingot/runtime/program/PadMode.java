package dev.ingot.runtime.program;

/** Where the elements of a padding come from. */
@UsedByGeneratedCode
public enum PadMode {
  CONSTANT,
  /** Mirrors the data about its first and last element. */
  REFLECT,
  EDGE,
  WRAP
}
