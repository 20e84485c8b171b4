package dev.ingot.runtime.lowering.choice;

import java.util.Locale;

/** A way to compute a kernel, or for the last two, a whole plan. */
public enum Method {
  /** oneDNN's primitives. */
  ONEDNN,
  /** JIT kernels for the plain algorithm. */
  GENERATED,
  WINOGRAD2,
  WINOGRAD4,
  /** Tiles of two frames by 4 × 4. */
  WINOGRAD4_3D,
  /** Neighbouring layers run as depth-first groups, where that is estimated to be cheaper. */
  DEPTH_FIRST,
  /** Each layer ends before the next begins. */
  LAYERS;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
