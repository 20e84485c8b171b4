package dev.ingot.runtime.schedule;

import dev.ingot.runtime.shape.SymInt;

/** Memory in a stream's arena, which is reserved from the first step that uses it to the last. */
public final class Temporary implements Storage {
  private final SymInt bytes;
  private final Temporary owner;

  public Temporary(long bytes) {
    this(SymInt.of(bytes));
  }

  public Temporary(SymInt bytes) {
    this.bytes = bytes;
    this.owner = this;
  }

  private Temporary(Temporary predecessor) {
    this.bytes = predecessor.bytes;
    this.owner = predecessor.owner;
  }

  /** Returns the same memory under a new identity, for a step that overwrites it. */
  public Temporary overwritten() {
    return new Temporary(this);
  }

  @Override
  public long bytes() {
    return bytes.longValue();
  }

  @Override
  public SymInt symBytes() {
    return bytes;
  }

  /** Returns the first temporary that had this memory. */
  public Temporary owner() {
    return owner;
  }
}
