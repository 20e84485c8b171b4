package dev.ingot.runtime;

import dev.ingot.runtime.aot.PlanPrecompiler;
import dev.ingot.runtime.gpu.CallTypes;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.GpuRecorder;
import dev.ingot.runtime.gpu.TiledMatmul;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.tuning.Tuning;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Plans a loaded model apart from its calls: to show the steps, to tune them, or to store them. */
record PlanQueries(
    Class<?> model,
    LoadOptions options,
    Weights weights,
    Backend backend,
    @Nullable GpuCode gpu,
    boolean hasFlow) {
  /** Returns what makes the stored plans of a model that runs on the CPU. */
  PlanPrecompiler precompiler(Program program) {
    return ((CpuBackend) backend).precompiler(program);
  }

  /** Tunes on the stream of {@code call}, for its inputs. */
  Tuning tune(Call call, DoubleConsumer progress) {
    if (!(backend instanceof CpuBackend)) {
      throw new IngotException(
          model.getName() + " runs on " + backend.device() + ", but only a CPU can be tuned for");
    }
    if (hasFlow) {
      throw new IngotException(
          model.getName()
              + " branches, loops or has sizes that depend on data, so it cannot be tuned");
    }
    return call.tune(weights, progress);
  }

  /** Plans the inputs of {@code call} for this machine. */
  List<PlanStep> plan(Call call) {
    if (hasFlow && gpu == null && options.isForPlanning()) {
      CpuBackend cpu = (CpuBackend) backend;
      return call.steps((segment, program) -> cpu.steps(program, cpu.startThreads()));
    }
    return gpu == null || !options.isForPlanning()
        ? call.steps()
        : planForGpu(
            call,
            gpu,
            GpuProvider.multiprocessors(model, options.gpu().orElse(gpu.ordinal())),
            ((CpuBackend) backend)::startThreads);
  }

  /** Plans the inputs of {@code call} for a machine that need not be this one. */
  List<PlanStep> plan(Call call, TargetMachine machine) {
    return gpu == null
        ? call.steps((segment, program) -> ((CpuBackend) backend).steps(program, machine))
        : planForGpu(call, gpu, TiledMatmul.USUAL_MULTIPROCESSORS, () -> machine);
  }

  /** Opens no GPU. The {@code host} is asked on the stream's thread, which has its thread count. */
  private List<PlanStep> planForGpu(
      Call call, GpuCode code, int multiprocessors, Supplier<TargetMachine> host) {
    GpuProgram init = GpuRecorder.record(code.init());
    GpuSteps steps = new GpuSteps(init, options.parameterOffload(), multiprocessors);
    try (CpuBackend cpu = new CpuBackend(weights, options, steps.residency())) {
      return call.steps(
          (segment, checked) -> {
            Consumer<GpuRecorder> onGpu = segment.isPresent() ? segment.get().onGpu() : code.call();
            return onGpu == null
                ? cpu.steps(checked, host.get())
                : steps.of(
                    GpuRecorder.record(CallTypes.of(checked), Map.of(), onGpu),
                    onHost -> cpu.steps(onHost.program(), host.get()));
          });
    }
  }
}
