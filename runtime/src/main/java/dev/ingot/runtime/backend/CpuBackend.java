package dev.ingot.runtime.backend;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.dnnl.Library;
import dev.ingot.runtime.lowering.Lowering;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.PlanCache;
import dev.ingot.runtime.plan.Schedule;
import dev.ingot.runtime.plan.Step;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs programs on the processor. Making one loads oneDNN. */
public final class CpuBackend implements Backend {
  private final Constants constants;
  private final LoadOptions options;

  public CpuBackend(Weights weights, LoadOptions options) {
    Library.load();
    this.constants = new Constants(weights);
    this.options = options;
  }

  @Override
  public String device() {
    return "host";
  }

  @Override
  public Plans open(Supplier<Program> recorder) {
    Library.useThreads(options.threads());
    return new CpuPlans(new PlanCache(constants), () -> Lowering.lower(recorder.get(), constants));
  }

  @Override
  public void close() {
    constants.close();
  }

  private record CpuPlans(PlanCache cache, Supplier<Schedule> scheduler) implements Plans {
    @Override
    public void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
      cache.run(inputs, outputs, scheduler, nanos);
    }

    @Override
    public List<PlanStep> steps(Tensor[] inputs) {
      return cache.steps(inputs, scheduler).stream().map(CpuPlans::describe).toList();
    }

    @Override
    public List<ValueType> outputTypes(Tensor[] inputs) {
      return cache.outputTypes(inputs, scheduler);
    }

    @Override
    public void close() {
      cache.close();
    }

    private static PlanStep describe(Step step) {
      return new PlanStep(
          step.node(),
          step.kind(),
          step.implementation(),
          step.postOps(),
          step.result().layout().toString(),
          step.operations(),
          step.bytes());
    }
  }
}
