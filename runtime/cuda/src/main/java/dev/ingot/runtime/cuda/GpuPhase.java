package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.Replay;
import dev.ingot.runtime.thread.Interruptible;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Uploads, then kernels and downloads. The first run launches them one by one, as its sizes may
 * never come again. The second captures a CUDA graph, which later ones replay.
 */
final class GpuPhase implements Phase, AutoCloseable {
  private final GpuQueue queue;
  private final Runnable checkFault;
  private final List<Runnable> work;
  private final int graphStart;
  private final int graphEnd;
  private boolean hasRun;
  private @Nullable Replay replay;

  /**
   * Takes what puts each step into the queue. The graph has those from {@code graphStart} up to
   * {@code graphEnd}, since the others stage data or have new addresses in each call.
   */
  GpuPhase(GpuQueue queue, Runnable checkFault, List<Runnable> work, int graphStart, int graphEnd) {
    this.queue = queue;
    this.checkFault = checkFault;
    this.work = List.copyOf(work);
    this.graphStart = graphStart;
    this.graphEnd = graphEnd;
  }

  @Override
  public void run() {
    if (hasRun && replay == null && graphStart < graphEnd) {
      replay = queue.capture(() -> enqueue(graphStart, graphEnd));
    }
    hasRun = true;
    try {
      enqueue(0, graphStart);
      compute();
    } catch (RuntimeException failure) {
      // Its memory may be freed or used again as soon as the call ends.
      queue.drain();
      throw failure;
    }
  }

  @Override
  public long[] time() {
    long[] nanos = queue.time(work);
    checkFault.run();
    return nanos;
  }

  @Override
  public void close() {
    if (replay != null) {
      replay.close();
    }
  }

  private void compute() {
    Interruptible section = Interruptible.begin();
    try (section) {
      if (replay == null) {
        enqueue(graphStart, graphEnd);
      } else {
        queue.replay(replay);
      }
      enqueue(graphEnd, work.size());
      queue.await();
      checkFault.run();
    }
  }

  private void enqueue(int start, int end) {
    for (int i = start; i < end; i++) {
      work.get(i).run();
    }
  }
}
