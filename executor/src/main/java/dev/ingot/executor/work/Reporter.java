package dev.ingot.executor.work;

import java.time.Duration;

/** Where a running job tells how it goes. */
public interface Reporter {
  /** Takes what a user should know. */
  void notice(String text);

  /** Takes the state of the running pass, of whose bytes {@code share} is done. */
  void progress(String pass, long examples, double share, Duration elapsed);

  void finished(PassResult result);
}
