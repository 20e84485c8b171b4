package dev.ingot.runtime.cuda;

import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.Replay;
import dev.ingot.runtime.thread.Interruptible;
import java.util.List;

/** Uploads, then kernels and downloads, which are replayed as one CUDA graph. */
final class GpuPhase implements Phase, AutoCloseable {
  private final GpuQueue queue;
  private final FaultWord fault;
  private final List<PlanStep> steps;
  private final List<Runnable> work;
  private final int uploads;
  private final Replay replay;

  /**
   * Captures the graph.
   *
   * @param work what puts each step into the queue
   * @param uploads how many of them come first and stay outside the graph, since they also stage
   */
  GpuPhase(
      GpuQueue queue, FaultWord fault, List<PlanStep> steps, List<Runnable> work, int uploads) {
    this.queue = queue;
    this.fault = fault;
    this.steps = List.copyOf(steps);
    this.work = List.copyOf(work);
    this.uploads = uploads;
    this.replay = queue.capture(() -> work.subList(uploads, work.size()).forEach(Runnable::run));
  }

  @Override
  public void run() {
    for (int i = 0; i < uploads; i++) {
      work.get(i).run();
    }
    Interruptible section = Interruptible.begin();
    try (section) {
      queue.replay(replay);
      queue.await();
      fault.check(steps);
    }
  }

  @Override
  public long[] time() {
    long[] nanos = queue.time(work);
    fault.check(steps);
    return nanos;
  }

  @Override
  public void close() {
    replay.close();
  }
}
