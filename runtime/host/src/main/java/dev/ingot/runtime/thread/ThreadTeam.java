package dev.ingot.runtime.thread;

/**
 * The threads behind a {@link ThreadPool}, which call one native function together, as an OpenMP
 * team does. The calling thread is their number 0.
 */
public interface ThreadTeam extends AutoCloseable {
  /**
   * Calls {@code function(argument, threadNumber)} on the calling thread and on as many others as
   * come in time, and waits until all those calls have returned.
   */
  void run(long function, long argument);

  /**
   * Returns the address of a function that gives the number of the thread that calls it, if this
   * team cannot pass that number as the second argument, and else 0.
   */
  long threadNumberFunction();

  @Override
  void close();
}
