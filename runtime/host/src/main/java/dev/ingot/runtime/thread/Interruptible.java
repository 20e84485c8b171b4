package dev.ingot.runtime.thread;

import java.util.concurrent.CancellationException;

/**
 * Marks the parts of a call that neither read nor write the elements of its caller's tensors, such
 * as planning and the kernels. An interrupted caller leaves during such a section, and the call is
 * dropped when the section ends. Anywhere else the caller waits, so unmarked code is safe.
 *
 * <pre>{@code
 * copyInputs();
 * Interruptible section = Interruptible.begin();
 * try (section) {
 *   runKernels();
 * }
 * copyOutputs();
 * }</pre>
 *
 * <p>Sections nest. A thread has one instance for all of them, so that a call allocates nothing.
 */
public final class Interruptible implements AutoCloseable {
  private static final ThreadLocal<Interruptible> CURRENT =
      ThreadLocal.withInitial(Interruptible::new);

  private int depth;
  private volatile boolean interrupted;

  Interruptible() {}

  /**
   * Begins a section on the current thread.
   *
   * @throws CancellationException if the caller has been interrupted already
   */
  public static Interruptible begin() {
    Interruptible section = CURRENT.get();
    synchronized (section) {
      if (section.depth == 0) {
        section.checkpoint();
      }
      section.depth++;
    }
    return section;
  }

  /** Returns what the interrupted caller of a model gets. */
  public static CancellationException cancellation() {
    return new CancellationException("the call was dropped, as its thread was interrupted");
  }

  /**
   * Drops the rest of the call if its caller has been interrupted, which frees the stream sooner.
   * An inner section runs on, since the outer one may be halfway through something that streams
   * share.
   */
  public void checkpoint() {
    if (interrupted && depth <= 1) {
      throw cancellation();
    }
  }

  /**
   * Ends the section.
   *
   * @throws CancellationException if the caller has left
   */
  @Override
  public synchronized void close() {
    try {
      checkpoint();
    } finally {
      depth--;
    }
  }

  /** Makes this the instance of the current thread. */
  void install() {
    CURRENT.set(this);
  }

  /** Readies the instance for a new call. */
  void reset() {
    interrupted = false;
  }

  /** Notes the caller's interrupt, and tells whether the caller may leave now. */
  synchronized boolean interrupt() {
    interrupted = true;
    return depth > 0;
  }
}
