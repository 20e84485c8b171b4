package dev.ingot.executor;

import dev.ingot.executor.work.PassResult;
import dev.ingot.executor.work.Reporter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Passes what one run reports to a listener, and keeps the summaries. */
final class Reports implements Reporter {
  private final JobListener listener;
  private final List<Summary> summaries = new ArrayList<>();

  Reports(JobListener listener) {
    this.listener = listener;
  }

  @Override
  public synchronized void notice(String text) {
    listener.notice(text);
  }

  @Override
  public synchronized void progress(String pass, long examples, double share, Duration elapsed) {
    listener.progress(new Progress(pass, examples, share, elapsed));
  }

  @Override
  public synchronized void finished(PassResult result) {
    Summary summary = new Summary(result);
    summaries.add(summary);
    listener.finished(summary);
  }

  synchronized List<Summary> summaries() {
    return List.copyOf(summaries);
  }
}
