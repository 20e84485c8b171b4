package dev.ingot.ignite.storage;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of a cache: a value, the value at the last confirm if it has changed since, the id of
 * its last shrink, and the last request of each {@link RequestSequence} that has changed it. They
 * reach the backup as one, so whichever copy survives a failure knows whether a request has been
 * applied.
 */
final class Cell {
  private static final int ABSENT = -1;

  private byte @Nullable [] value;
  private boolean unconfirmed;
  private byte @Nullable [] confirmed;
  private long lastShrink;
  private final Map<Long, Long> stamps = new LinkedHashMap<>();
  private boolean written;

  /** Reads an entry, which may be absent. */
  Cell(byte @Nullable [] entry) {
    if (entry != null) {
      ByteBuffer in = ByteBuffer.wrap(entry);
      value = read(in);
      unconfirmed = in.get() != 0;
      confirmed = read(in);
      lastShrink = in.getLong();
      while (in.hasRemaining()) {
        stamps.put(in.getLong(), in.getLong());
      }
    }
  }

  /** Reads only the value of an entry. */
  static byte @Nullable [] valueOf(byte @Nullable [] entry) {
    return entry == null ? null : read(ByteBuffer.wrap(entry));
  }

  /** Returns the value, which the caller must not change. */
  byte @Nullable [] value() {
    return value;
  }

  /** Replaces the value for good. */
  void set(byte @Nullable [] newValue) {
    value = newValue;
    written = true;
  }

  /** Replaces or removes the value, in a way that {@link #revert} undoes. */
  void update(byte @Nullable [] newValue) {
    if (!unconfirmed) {
      unconfirmed = true;
      confirmed = value;
    }
    set(newValue);
  }

  void confirm() {
    if (unconfirmed) {
      settleOn(value);
    }
  }

  void revert() {
    if (unconfirmed) {
      settleOn(confirmed);
    }
  }

  /** Returns the id of the last shrink that has reached the cell, or 0. */
  long lastShrink() {
    return lastShrink;
  }

  void noteShrink(long id) {
    lastShrink = id;
  }

  boolean isWritten() {
    return written;
  }

  /** Tells whether there is nothing to keep an entry for. */
  boolean isEmpty() {
    return value == null && confirmed == null;
  }

  /** Tells whether this request of a sequence, or a later one, has changed the cell. */
  boolean hasApplied(long sequence, long stamp) {
    return stamps.getOrDefault(sequence, Long.MIN_VALUE) >= stamp;
  }

  /** Notes a request, and forgets those that can no longer be sent again. */
  void note(long sequence, long stamp, long nowMillis) {
    stamps.values().removeIf(expiry -> expiry < nowMillis);
    stamps.put(sequence, stamp);
  }

  byte[] toEntry() {
    ByteBuffer out =
        ByteBuffer.allocate(
            length(value) + 1 + length(confirmed) + Long.BYTES * (1 + 2 * stamps.size()));
    write(value, out);
    out.put((byte) (unconfirmed ? 1 : 0));
    write(confirmed, out);
    out.putLong(lastShrink);
    stamps.forEach((sequence, stamp) -> out.putLong(sequence).putLong(stamp));
    return out.array();
  }

  private void settleOn(byte @Nullable [] kept) {
    set(kept);
    unconfirmed = false;
    confirmed = null;
  }

  private static byte @Nullable [] read(ByteBuffer in) {
    int length = in.getInt();
    if (length == ABSENT) {
      return null;
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }

  private static void write(byte @Nullable [] bytes, ByteBuffer out) {
    if (bytes == null) {
      out.putInt(ABSENT);
    } else {
      out.putInt(bytes.length).put(bytes);
    }
  }

  private static int length(byte @Nullable [] bytes) {
    return Integer.BYTES + (bytes == null ? 0 : bytes.length);
  }
}
