package dev.ingot.runtime.shape;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Gives out the recorded sizes, and notes which were asked for. */
public final class SizeReads implements SizeValues {
  private final Guards guards;
  private final List<Object> reads = new ArrayList<>();
  private boolean varying;

  public SizeReads(Guards guards) {
    this.guards = guards;
  }

  @Override
  public long of(SymInt size) {
    boolean varies = guards.varies(size);
    reads.add(varies ? Objects.requireNonNull(size.term()) : (Object) size.recorded());
    varying |= varies;
    return size.recorded();
  }

  @Override
  public Dims of(Dims sizes) {
    return sizes.substituted(this);
  }

  /** Tells whether any of the sizes may differ between calls that meet the guards. */
  public boolean anyVaries() {
    return varying;
  }

  /** Lists the sizes. Two such lists are equal only if their sizes are equal in every call. */
  public List<Object> symbols() {
    return reads;
  }
}
