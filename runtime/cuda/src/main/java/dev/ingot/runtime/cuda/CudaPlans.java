package dev.ingot.runtime.cuda;

import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.Plans;
import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.OutOfGpuMemoryException;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.GpuRecorder;
import dev.ingot.runtime.gpu.TiledMatmul;
import dev.ingot.runtime.plan.Sizes;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The plans of one stream of a GPU model, and the queue that they run in. */
final class CudaPlans implements Plans {
  /** Each plan has an arena of its own. */
  private static final int MAX_PLANS = 64;

  private final CudaBackend backend;
  private final Supplier<Program> recorder;
  private final Consumer<GpuRecorder> call;
  private final Holdings holdings = new Holdings();
  private final GpuQueue queue;
  private final FaultWord fault;
  private final DeviceMemory arrivals;
  private final List<HostPhase.Runner> runners = new ArrayList<>();

  /** The plan that was used longest ago comes first. */
  private final Map<Sizes, CudaPlan> plans = new LinkedHashMap<>(16, 0.75f, true);

  private final Sizes wanted = new Sizes();
  private Optional<ParameterBuffers> buffers = Optional.empty();

  /** The {@code recorder} checks the sizes for which {@code call} is then recorded. */
  CudaPlans(CudaBackend backend, Supplier<Program> recorder, Consumer<GpuRecorder> call) {
    this.call = call;
    this.backend = backend;
    this.recorder = recorder;
    try {
      int bytes = TiledMatmul.MAX_SHARED_TILES * Integer.BYTES;
      fault = holdings.add(new FaultWord(), FaultWord::close);
      arrivals = holdings.add(new DeviceMemory(bytes, "a stream's counters"), DeviceMemory::close);
      queue = holdings.add(new GpuQueue(), GpuQueue::close);
      queue.clear(arrivals, bytes);
      queue.await();
    } catch (RuntimeException | Error failure) {
      holdings.close();
      throw failure;
    }
  }

  @Override
  public void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
    plan(inputs).run(inputs, outputs, nanos);
  }

  @Override
  public List<PlanStep> steps(Tensor[] inputs) {
    return plan(inputs).steps(inputs);
  }

  @Override
  public List<ValueType> outputTypes(Tensor[] inputs) {
    return plan(inputs).outputTypes();
  }

  /** Asks the phases that run on the host. */
  @Override
  public long releaseIdleMemory() {
    long soonest = Long.MAX_VALUE;
    for (int i = 0; i < runners.size(); i++) {
      soonest = Math.min(soonest, runners.get(i).releaseIdleMemory());
    }
    return soonest;
  }

  @Override
  public void close() {
    queue.drain();
    keepAtMost(0);
    holdings.close();
  }

  GpuQueue queue() {
    return queue;
  }

  FaultWord fault() {
    return fault;
  }

  /**
   * Returns the counters by which blocks that share a sum find the last. Kernels leave them zero.
   */
  DeviceMemory arrivals() {
    return arrivals;
  }

  /** Returns the buffers for offloaded parameters, which the first plan makes. */
  Optional<ParameterBuffers> buffers(GpuProgram program) {
    if (buffers.isEmpty()) {
      buffers =
          backend.buffersFor(program).map(made -> holdings.add(made, ParameterBuffers::close));
    }
    return buffers;
  }

  /** Returns what runs the phase on the host that has so many such phases before it. */
  HostPhase.Runner runner(int index) {
    if (index == runners.size()) {
      runners.add(holdings.add(new HostPhase.Runner(backend.cpu()), HostPhase.Runner::close));
    }
    return runners.get(index);
  }

  private CudaPlan plan(Tensor[] inputs) {
    wanted.read(inputs);
    CudaPlan plan = plans.get(wanted);
    return plan == null ? newPlan() : plan;
  }

  private CudaPlan newPlan() {
    Interruptible section = Interruptible.begin();
    try (section) {
      CudaPlan plan;
      GpuProgram program = GpuRecorder.record(recorder.get().inputs(), call);
      keepAtMost(MAX_PLANS - 1);
      try {
        plan = new CudaPlan(program, backend, this);
      } catch (OutOfGpuMemoryException full) {
        if (plans.isEmpty()) {
          throw full;
        }
        keepAtMost(0);
        plan = new CudaPlan(program, backend, this);
      }
      plans.put(wanted.copy(), plan);
      return plan;
    }
  }

  private void keepAtMost(int count) {
    Iterator<CudaPlan> oldestFirst = plans.values().iterator();
    while (plans.size() > count) {
      oldestFirst.next().close();
      oldestFirst.remove();
    }
  }
}
