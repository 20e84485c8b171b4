package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.KernelCall;
import dev.ingot.runtime.cuda.driver.KernelGraph;
import dev.ingot.runtime.thread.Interruptible;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Uploads, then kernels and downloads. The first run launches the kernels one by one, as its sizes
 * may never come again, and later ones as a CUDA graph. A decoding step uses its stream's graph.
 */
final class GpuPhase implements Phase, AutoCloseable {
  private final GpuQueue queue;
  private final FaultWord fault;
  private final Map<String, String> refusals;
  private final List<String> nodes = new ArrayList<>();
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
   * @param refusals the message of each assertion, by its node
   * @param sharedGraph gives the graph to run, if the phase is not to build one
   */
  GpuPhase(
      GpuQueue queue,
      FaultWord fault,
      Map<String, String> refusals,
      @Nullable Function<List<KernelCall>, KernelGraph> sharedGraph) {
    this.queue = queue;
    this.fault = fault;
    this.refusals = refusals;
    this.sharedGraph = sharedGraph;
  }

  /** Adds what puts a copy into the queue. */
  void addCopy(Runnable copy) {
    work.add(copy);
    if (kernels.isEmpty()) {
      graphStart = work.size();
    }
  }

  /** Adds the kernel of {@code node}, which is bound to the number by which it reports a fault. */
  void addKernel(String node, IntFunction<KernelCall> bind) {
    nodes.add(node);
    KernelCall call = bind.apply(nodes.size());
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
    } catch (RuntimeException | Error failure) {
      abandon();
      throw failure;
    }
  }

  @Override
  public long[] time() {
    try {
      long[] nanos = queue.time(work);
      fault.check(nodes, refusals);
      return nanos;
    } catch (RuntimeException | Error failure) {
      abandon();
      throw failure;
    }
  }

  @Override
  public void close() {
    if (ownGraph != null) {
      ownGraph.close();
    }
  }

  /**
   * Waits for what a failed call has started, as its memory may be freed or used again at once.
   * What those kernels report is not the next call's fault.
   */
  private void abandon() {
    queue.drain();
    fault.clear();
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
      fault.check(nodes, refusals);
    }
  }

  private void enqueue(int start, int end) {
    for (int i = start; i < end; i++) {
      work.get(i).run();
    }
  }
}
