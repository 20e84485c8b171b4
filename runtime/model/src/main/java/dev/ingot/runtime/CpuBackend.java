package dev.ingot.runtime;

import dev.ingot.runtime.aot.PlanPrecompiler;
import dev.ingot.runtime.aot.StoredPlan;
import dev.ingot.runtime.aot.StoredSurveys;
import dev.ingot.runtime.disk.Residency;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.dnnl.OpenMp;
import dev.ingot.runtime.lowering.Planner;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.offheap.ExecutableMemory;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.DiskConstants;
import dev.ingot.runtime.plan.PlanCache;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.runtime.state.NativeState;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.runtime.thread.ThreadPool;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.Nullable;

/**
 * Runs programs on the processor.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class CpuBackend implements Backend {
  private final Constants constants;
  private final LoadOptions options;
  private final Optional<Choices> choices;
  private final Optional<StoredPlan> stored;

  /** Gives the jar's surveys, until the first plan that is not stored has taken them. */
  private final AtomicReference<Supplier<StoredSurveys>> surveys = new AtomicReference<>();

  public CpuBackend(Weights weights, LoadOptions options) {
    this(weights, options, Optional.empty(), Optional::empty, (Residency) null);
  }

  /**
   * Follows the tuned {@code choices} where they hold.
   *
   * @param stored gives the jar's plan for this machine, which is being read on another thread
   */
  public CpuBackend(
      Weights weights,
      LoadOptions options,
      Optional<Choices> choices,
      Supplier<Optional<StoredPlan>> stored,
      Supplier<StoredSurveys> surveys) {
    this(weights, options, choices, stored, (Residency) null);
    this.surveys.set(surveys);
  }

  /** Runs a part of a model whose other weights {@code residency} has placed already. */
  public CpuBackend(Weights weights, LoadOptions options, Residency residency) {
    this(weights, options, Optional.empty(), Optional::empty, residency);
  }

  private CpuBackend(
      Weights weights,
      LoadOptions options,
      Optional<Choices> choices,
      Supplier<Optional<StoredPlan>> stored,
      @Nullable Residency shared) {
    this.choices = choices;
    this.options = options;
    ParameterOffload offload = options.parameterOffload().orElse(null);
    if (offload == null || offload.device() != OffloadDevice.NVME) {
      this.stored = stored.get();
      this.constants =
          new Constants(
              weights, options.threads(), this.stored.map(StoredPlan::packings).orElse(List.of()));
    } else {
      this.stored = Optional.empty();
      Residency residency = shared == null ? new Residency(offload) : shared;
      this.constants =
          new Constants(weights, Optional.of(new DiskConstants(weights, offload, residency)));
    }
  }

  @Override
  public String device() {
    return "host";
  }

  @Override
  public Plans open(Supplier<Program> recorder) {
    return open(recorder, stored);
  }

  @Override
  public Optional<Plans> openVariant(Supplier<Program> recorder) {
    return Optional.of(open(recorder, Optional.empty()));
  }

  @Override
  public StateStore newStateStore(ElementType type, int axis, boolean widened) {
    return type == ElementType.STRING ? new HeapState(axis) : new NativeState(type, axis, widened);
  }

  private Plans open(Supplier<Program> recorder, Optional<StoredPlan> ready) {
    if (options.isForPlanning()) {
      // Plans for other machines need no threads, so a model compiles where it could not run.
      return new CpuPlans(newCache(), () -> plan(recorder.get(), startThreads(), chooser()), null);
    }
    TargetMachine machine = startThreads();
    machine.jit().ifPresent(processor -> ExecutableMemory.requireAllowed());
    Chooser chooser = chooser();
    return new CpuPlans(
        newCache(),
        () -> plan(recorder.get(), HostMachine.current(), chooser),
        ready
            .filter(plan -> chooser.equals(Chooser.BY_ESTIMATE))
            .filter(plan -> machine.jit().filter(plan::suits).isPresent())
            .orElse(null));
  }

  /** Gives the calling thread its thread pool, and describes this machine with that. */
  public TargetMachine startThreads() {
    ThreadPool.start(options.threads());
    return HostMachine.current();
  }

  private Chooser chooser() {
    return choices.map(Choices::chooser).orElse(Chooser.BY_ESTIMATE);
  }

  private PlanCache newCache() {
    return new PlanCache(constants, options.memoryLimit().orElse(Long.MAX_VALUE));
  }

  /** Returns what plans {@code program} ahead of time, over these weights. */
  public PlanPrecompiler precompiler(Program program) {
    return new PlanPrecompiler(program, constants);
  }

  /** Plans {@code program} by estimates alone, for a machine that need not be this one. */
  public List<PlanStep> steps(Program program, TargetMachine machine) {
    return describe(plan(program, machine, Chooser.BY_ESTIMATE).recorded().steps());
  }

  @Override
  public void close() {
    constants.close();
  }

  private SymbolicSchedule plan(Program program, TargetMachine machine, Chooser chooser) {
    if (constants.disk().isPresent()) {
      constants.disk().get().place(program);
    }
    Supplier<StoredSurveys> unread = surveys.getAndSet(null);
    if (unread != null) {
      unread
          .get()
          .surveys()
          .forEach(survey -> constants.recall(survey.constant(), survey.elements()));
    }
    return Planner.planRange(program, constants, machine, chooser);
  }

  /** Returns steps as users see them, which is when their reasons become text. */
  public static List<PlanStep> describe(List<Step> steps) {
    return steps.stream().map(CpuBackend::describe).toList();
  }

  private static PlanStep describe(Step step) {
    return new PlanStep(
        step.node(),
        step.kind(),
        step.implementation(),
        step.postOps(),
        step.shownResult().toString(),
        step.operations(),
        step.bytes(),
        step.provenance().nodes(),
        step.provenance().remarks().stream().map(PlanRemark::toString).distinct().toList(),
        step.isSlowFallback());
  }

  private record CpuPlans(
      PlanCache cache, Supplier<SymbolicSchedule> planner, @Nullable StoredPlan stored)
      implements Plans {
    @Override
    public void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
      OpenMp.requireRoomForThreadPool();
      cache.run(inputs, outputs, scheduler(inputs), nanos);
    }

    @Override
    public List<PlanStep> steps(Tensor[] inputs) {
      // A stored plan has no remarks, and the planner makes the same steps again with theirs.
      return describe(
          stored != null && stored.serves(inputs)
              ? planner.get().recorded().steps()
              : cache.steps(inputs, planner));
    }

    @Override
    public List<ValueType> outputTypes(Tensor[] inputs) {
      return cache.outputTypes(inputs, scheduler(inputs));
    }

    @Override
    public long releaseIdleMemory() {
      return cache.releaseIdleMemory();
    }

    @Override
    public void close() {
      cache.close();
    }

    private Supplier<SymbolicSchedule> scheduler(Tensor[] inputs) {
      return stored != null && stored.serves(inputs) ? stored : planner;
    }
  }
}
