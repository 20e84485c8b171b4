package dev.ingot.runtime.schedule;

import org.jspecify.annotations.Nullable;

/**
 * An address that is known once the plan is bound: so many bytes into some storage.
 *
 * @param stride the bytes by which it moves from one task of a {@link Task#series} to the next
 */
public record Location(@Nullable Storage storage, long offset, long stride) {
  /** The null address. */
  public static final Location NOWHERE = new Location(null, 0);

  public Location(@Nullable Storage storage, long offset) {
    this(storage, offset, 0);
  }

  public Location plus(long bytes) {
    return storage == null || bytes == 0 ? this : new Location(storage, offset + bytes, stride);
  }

  /** Returns the address that starts here and moves by {@code bytes} with each task of a series. */
  public Location striding(long bytes) {
    return storage == null || bytes == stride ? this : new Location(storage, offset, bytes);
  }

  /** Returns where this address is in task number {@code index} of its series. */
  Location inTask(long index) {
    return plus(index * stride).striding(0);
  }
}
