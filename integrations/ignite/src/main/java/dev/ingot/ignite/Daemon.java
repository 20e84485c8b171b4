package dev.ingot.ignite;

/** Starts threads that end when they are interrupted, and do not keep the process alive. */
final class Daemon {
  @FunctionalInterface
  interface DaemonBody {
    void run() throws InterruptedException;
  }

  private Daemon() {}

  static Thread start(String name, DaemonBody work) {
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
