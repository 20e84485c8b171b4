package dev.ingot.runtime.schedule;

/** Memory that each thread has to itself, and whose contents last for one task. */
public enum Scratch implements Storage {
  OF_THREAD;

  public static Location at(long offset) {
    return new Location(OF_THREAD, offset);
  }

  /** Returns nothing, as each {@link JitWork} says how much of it it needs. */
  @Override
  public long bytes() {
    return 0;
  }
}
