package dev.ingot.runtime.schedule;

import org.jspecify.annotations.Nullable;

/** An address that is known once the plan is bound: so many bytes into some storage. */
public record Location(@Nullable Storage storage, long offset) {
  /** The null address. */
  public static final Location NOWHERE = new Location(null, 0);

  public Location plus(long bytes) {
    return storage == null || bytes == 0 ? this : new Location(storage, offset + bytes);
  }
}
