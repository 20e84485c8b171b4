package dev.ingot.runtime.shape;

/** The values that symbolic sizes have in one call. */
@FunctionalInterface
public interface SizeValues {
  /** The values in the call that was planned. */
  SizeValues RECORDED = SymInt::recorded;

  /** The same values, which every later call of the plan must then have. */
  SizeValues PINNED = SymInt::longValue;

  long of(SymInt size);

  /** Returns the constants that the entries of {@code sizes} are. */
  default Dims of(Dims sizes) {
    return sizes.isConstant() ? sizes : sizes.substituted(this);
  }
}
