package dev.ingot.runtime.cuda;

import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.Plans;
import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.GpuRecorder;
import dev.ingot.runtime.gpu.TiledMatmul;
import dev.ingot.runtime.plan.ShapeKey;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The plans of one stream of a GPU model, and the queue and the memory that they run in. */
final class CudaPlans implements Plans {

  private static final int MAX_PLANS = 64;

  private final CudaBackend backend;
  private final CheckedSizes checks;
  private final Consumer<GpuRecorder> call;
  private final Holdings holdings = new Holdings();
  private final GpuQueue queue;
  private final FaultWord fault;
  private final DeviceMemory arrivals;
  private final GrowingMemory<DeviceMemory> arena =
      new GrowingMemory<>(
          bytes -> new DeviceMemory(bytes, "a call's values"),
          dropPlansBefore(DeviceMemory::close));
  private final GrowingMemory<PinnedMemory> pinned =
      new GrowingMemory<>(PinnedMemory::new, dropPlansBefore(PinnedMemory::close));
  private final boolean segment;
  private final BlockPool results;
  private final DecodingGraphs decodingGraphs =
      holdings.add(new DecodingGraphs(), DecodingGraphs::close);
  private final List<HostPhase.Runner> runners = new ArrayList<>();

  /** The plan that was used longest ago comes first. */
  private final Map<ShapeKey, CudaPlan> plans = new LinkedHashMap<>(16, 0.75f, true);

  private final ShapeKey wanted = new ShapeKey();
  private Optional<ParameterBuffers> buffers = Optional.empty();

  /**
   * The {@code recorder} checks the sizes for which {@code call} is then recorded.
   *
   * @param segment whether the call is one segment of a model, whose outputs may stay on the GPU
   */
  CudaPlans(
      CudaBackend backend,
      Supplier<Program> recorder,
      Consumer<GpuRecorder> call,
      boolean segment) {
    this.segment = segment;
    this.results = holdings.add(backend.newBlockPool(), BlockPool::close);
    this.call = call;
    this.backend = backend;
    this.checks = new CheckedSizes(recorder);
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
    arena.close();
    pinned.close();

    holdings.close();
  }

  /** Returns the memory for a plan's buffers. All other plans are dropped if it has to move. */
  DeviceMemory arena(GpuProgram program, long bytes) {
    return arena.atLeast(bytes, !program.caches().isEmpty());
  }

  /** As {@link #arena}, for the values that a plan copies. */
  PinnedMemory pinned(GpuProgram program, long bytes) {
    return pinned.atLeast(bytes, !program.caches().isEmpty());
  }

  boolean isSegment() {
    return segment;
  }

  /** Returns the memory for outputs that stay on the GPU. */
  BlockPool results() {
    return results;
  }

  DecodingGraphs decodingGraphs() {
    return decodingGraphs;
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
    return plan == null ? newPlan(inputs) : plan;
  }

  /** A plan that appends in place is bound to one sequence's memory and length, and is not kept. */
  private CudaPlan newPlan(Tensor[] inputs) {
    Interruptible section = Interruptible.begin();
    try (section) {
      Map<Integer, Integer> growing = new HashMap<>();
      for (int i = 0; i < inputs.length; i++) {
        if (inputs[i].memory() instanceof DeviceState state) {
          growing.put(i, state.axis());
        }
      }
      GpuProgram program = GpuRecorder.record(checks.check(inputs), growing, call);
      CudaPlan plan = new CudaPlan(program, inputs, backend, this);
      if (program.caches().isEmpty()) {
        keepAtMost(MAX_PLANS - 1);
        plans.put(wanted.copy(), plan);
      }
      return plan;
    }
  }

  private <M> Consumer<M> dropPlansBefore(Consumer<M> free) {
    return memory -> {
      keepAtMost(0);
      free.accept(memory);
    };
  }

  private void keepAtMost(int count) {
    Iterator<CudaPlan> oldestFirst = plans.values().iterator();
    while (plans.size() > count) {
      oldestFirst.next().close();
      oldestFirst.remove();
    }
  }
}
