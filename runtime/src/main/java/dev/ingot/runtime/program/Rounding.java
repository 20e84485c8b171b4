package dev.ingot.runtime.program;

/** Which neighbour counts as the nearest in a resize: ONNX's {@code nearest_mode}. */
@UsedByGeneratedCode
public enum Rounding {
  ROUND_PREFER_FLOOR,
  ROUND_PREFER_CEIL,
  FLOOR,
  CEIL
}
