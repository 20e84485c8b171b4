package dev.ingot.executor.feed;

/** Takes one batch after another. A batch is valid only during the call. */
public interface BatchSink {
  void accept(Batch batch);

  /** Passes on whatever is held back, after the last batch. */
  default void finish() {}
}
