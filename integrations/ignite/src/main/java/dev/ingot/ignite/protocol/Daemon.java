package dev.ingot.ignite.protocol;

/** Starts threads that end when they are interrupted, and do not keep the process alive. */
public final class Daemon {
  /** What a thread runs. */
  @FunctionalInterface
  public interface DaemonBody {
    void run() throws InterruptedException;
  }

  private Daemon() {}

  public static Thread start(String name, DaemonBody work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (InterruptedException stopped) {
                // The thread's owner wants it to end.
              }
            },
            name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
