package dev.ingot.cli.terminal;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.DoubleConsumer;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/**
 * Shows the share of a task that is done, from when it is first told: as a bar on a terminal, and
 * elsewhere as a line for each quarter.
 */
public final class TaskMeter implements DoubleConsumer, AutoCloseable {
  private static final int WHOLE = 100;
  private static final int PLAIN_STEP = 25;
  private static final int COLUMNS = 78;
  private static final int REFRESH_MILLIS = 250;

  private final String task;
  private final PrintWriter err;
  private final boolean terminal;
  private @Nullable ProgressBar bar;
  private int nextLine;

  public TaskMeter(String task, PrintWriter err, boolean terminal) {
    this.task = task;
    this.err = err;
    this.terminal = terminal;
  }

  /** Java cannot tell, so Linux is asked. Other systems get plain lines. */
  public static boolean errorIsTerminal() {
    try {
      return Files.readSymbolicLink(Path.of("/proc/self/fd/2"))
          .toString()
          .matches("/dev/(pts/|tty).*");
    } catch (IOException notLinux) {
      return false;
    }
  }

  @Override
  public void accept(double done) {
    int percent = (int) (done * WHOLE);
    if (terminal) {
      if (bar == null) {
        bar = startBar();
      }
      bar.stepTo(percent);
      if (percent == WHOLE) {
        close();
      }
    } else if (percent >= nextLine) {
      err.println(task + ": " + percent + "%");
      nextLine = percent - percent % PLAIN_STEP + PLAIN_STEP;
    }
  }

  /** Ends the bar's line. */
  @Override
  public void close() {
    if (bar != null) {
      bar.close();
      bar = null;
      err.println();
    }
  }

  private ProgressBar startBar() {
    return new ProgressBarBuilder()
        .setTaskName(task)
        .setInitialMax(WHOLE)
        .setStyle(ProgressBarStyle.ASCII)
        .setUpdateIntervalMillis(REFRESH_MILLIS)
        .setConsumer(new DelegatingProgressBarConsumer(this::redraw, COLUMNS))
        .build();
  }

  private void redraw(String line) {
    err.print("\r" + line);
    err.flush();
  }
}
