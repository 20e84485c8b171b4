package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.KernelCall;
import dev.ingot.runtime.cuda.driver.KernelGraph;
import dev.ingot.runtime.thread.Interruptible;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Uploads, then kernels and downloads. The first run launches the kernels one by one, as its sizes
 * may never come again, and later ones as a CUDA graph. A decoding step uses its stream's graph.
 */
final class GpuPhase implements Phase, AutoCloseable {
  private final GpuQueue queue;
  private final Runnable checkFault;
  private final List<Runnable> work = new ArrayList<>();

  /** The first run of neighbouring kernels, which starts at {@link #graphStart} in the work. */
  private final List<KernelCall> kernels = new ArrayList<>();

  private final @Nullable Function<List<KernelCall>, KernelGraph> sharedGraph;
  private int graphStart;
  private boolean hasRun;
  private @Nullable KernelGraph ownGraph;

  /**
   * Starts a phase without steps.
   *
   * @param sharedGraph gives the graph to run, if the phase is not to build one
   */
  GpuPhase(
      GpuQueue queue,
      Runnable checkFault,
      @Nullable Function<List<KernelCall>, KernelGraph> sharedGraph) {
    this.queue = queue;
    this.checkFault = checkFault;
    this.sharedGraph = sharedGraph;
  }

  /** Adds what puts a copy into the queue. */
  void addCopy(Runnable copy) {
    work.add(copy);
    if (kernels.isEmpty()) {
      graphStart = work.size();
    }
  }

  void addKernel(KernelCall call) {
    if (work.size() == graphStart + kernels.size()) {
      kernels.add(call);
    }
    work.add(() -> queue.launch(call));
  }

  @Override
  public void run() {
    KernelGraph graph = kernels.isEmpty() ? null : graph();
    try {
      enqueue(0, graphStart);
      compute(graph);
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
    if (ownGraph != null) {
      ownGraph.close();
    }
  }

  private @Nullable KernelGraph graph() {
    if (sharedGraph != null) {
      return sharedGraph.apply(kernels);
    }
    if (hasRun && ownGraph == null) {
      ownGraph = new KernelGraph(kernels);
    }
    hasRun = true;
    return ownGraph;
  }

  private void compute(@Nullable KernelGraph graph) {
    Interruptible section = Interruptible.begin();
    try (section) {
      if (graph != null) {
        queue.launch(graph);
      }
      enqueue(graph == null ? graphStart : graphStart + kernels.size(), work.size());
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
