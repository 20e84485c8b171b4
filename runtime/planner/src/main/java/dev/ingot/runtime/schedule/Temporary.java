package dev.ingot.runtime.schedule;

/** Memory in a stream's arena, which is reserved from the first step that uses it to the last. */
public final class Temporary implements Storage {
  private final long bytes;
  private final Temporary owner;

  public Temporary(long bytes) {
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
    return bytes;
  }

  /** Returns the first temporary that had this memory. */
  public Temporary owner() {
    return owner;
  }
}
