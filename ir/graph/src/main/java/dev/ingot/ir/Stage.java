package dev.ingot.ir;

import java.util.Locale;

/** The points at which a model can be looked at, in the order in which it passes them. */
public enum Stage {
  /** As the model's file has it. */
  IMPORTED,
  /** After the rewrites that suit every target. */
  SIMPLIFIED,
  /** With pointwise ops and transpositions absorbed into kernels. */
  FUSED,
  /** With each value on a device. Code is generated from this one. */
  PLACED,
  /** As the steps that run on one machine for one set of sizes, with the planner's reasons. */
  PLANNED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
