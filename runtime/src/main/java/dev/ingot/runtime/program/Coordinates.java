package dev.ingot.runtime.program;

/** How a resize maps a position to the source: ONNX's {@code coordinate_transformation_mode}. */
@UsedByGeneratedCode
public enum Coordinates {
  HALF_PIXEL,
  HALF_PIXEL_SYMMETRIC,
  PYTORCH_HALF_PIXEL,
  ALIGN_CORNERS,
  ASYMMETRIC,
  TF_HALF_PIXEL_FOR_NN,
  TF_CROP_AND_RESIZE
}
