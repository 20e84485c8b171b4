package dev.ingot.executor.conf;

/** What a job does with a line of data that it cannot use. */
public enum OnBadLine {
  /** It ends with the file, the line and the cause. */
  STOP,
  /** It counts the line, keeps it apart with the cause, and goes on. */
  SET_ASIDE
}
