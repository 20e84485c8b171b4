package dev.ingot.executor;

import java.lang.System.Logger.Level;

/** Is told how a job goes. Calls come from any of the job's threads, one at a time. */
public interface JobListener {
  /** Takes what a user should know, such as that a setting has no effect. */
  default void notice(String text) {}

  /** Takes the state of the running pass, a few times a second. */
  default void progress(Progress progress) {}

  /** Takes the result of a pass over the data: of scoring, or of an epoch. */
  default void finished(Summary summary) {}

  /** Returns a listener that logs notices as warnings, and summaries as information. */
  static JobListener logger() {
    System.Logger log = System.getLogger("dev.ingot.executor");
    return new JobListener() {
      @Override
      public void notice(String text) {
        log.log(Level.WARNING, text);
      }

      @Override
      public void progress(Progress progress) {
        log.log(Level.DEBUG, progress);
      }

      @Override
      public void finished(Summary summary) {
        log.log(Level.INFO, summary);
      }
    };
  }
}
