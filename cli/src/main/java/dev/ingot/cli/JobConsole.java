package dev.ingot.cli;

import dev.ingot.cli.terminal.Terminal;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.Progress;
import dev.ingot.executor.Summary;
import java.io.PrintWriter;
import java.time.Duration;

/**
 * Shows how a job goes. Progress is one line that is redrawn on a terminal, and elsewhere a line
 * every few seconds. Summaries are results, so they go to standard output.
 */
final class JobConsole implements JobListener, AutoCloseable {
  private static final Duration PLAIN_INTERVAL = Duration.ofSeconds(5);

  private final PrintWriter out;
  private final PrintWriter err;
  private final boolean terminal;
  private Duration nextLine = Duration.ZERO;
  private int drawn;

  JobConsole(PrintWriter out, PrintWriter err, boolean terminal) {
    this.out = out;
    this.err = err;
    this.terminal = terminal;
  }

  @Override
  public synchronized void notice(String text) {
    endLine();
    Terminal.note(err, text);
  }

  @Override
  public synchronized void progress(Progress progress) {
    String line = progress.toString();
    if (terminal) {
      err.print("\r" + line + " ".repeat(Math.max(drawn - line.length(), 0)));
      err.flush();
      drawn = line.length();
    } else if (progress.elapsed().compareTo(nextLine) >= 0 || progress.share() == 1) {
      err.println(line);
      nextLine = progress.elapsed().plus(PLAIN_INTERVAL);
    }
  }

  @Override
  public synchronized void finished(Summary summary) {
    endLine();
    nextLine = Duration.ZERO;
    out.println(summary);
  }

  @Override
  public synchronized void close() {
    endLine();
  }

  private void endLine() {
    if (drawn > 0) {
      err.println();
      drawn = 0;
    }
  }
}
