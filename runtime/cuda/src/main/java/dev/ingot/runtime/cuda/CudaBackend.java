package dev.ingot.runtime.cuda;

import dev.ingot.runtime.Backend;
import dev.ingot.runtime.CpuBackend;
import dev.ingot.runtime.GpuSteps;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Plans;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.cuda.driver.KernelModule;
import dev.ingot.runtime.flow.Segment;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.GpuRecorder;
import dev.ingot.runtime.gpu.TiledMatmul;
import dev.ingot.runtime.gpu.Work;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the streams of one GPU model share: the GPU, the kernels and the parameters. */
final class CudaBackend implements Backend {
  private final GpuCode code;
  private final Weights weights;
  private final LoadOptions options;
  private final Gpu gpu;
  private final Holdings holdings = new Holdings();
  private final Parameters parameters = new Parameters();
  private final GpuProgram init;
  private final Copier copier;
  private final Set<DeviceState> states = ConcurrentHashMap.newKeySet();
  private @Nullable KernelModule module;
  private @Nullable HostParameters offloaded;
  private @Nullable CpuBackend cpu;

  CudaBackend(Class<?> model, GpuCode code, Weights weights, LoadOptions options) {
    this.code = code;
    this.weights = weights;
    this.options = options;
    this.init = GpuRecorder.record(List.of(), code.init());
    this.gpu = new Gpu(options.gpu().orElse(code.ordinal()));
    this.copier = holdings.add(new Copier(gpu), Copier::close);
    try {
      gpu.borrowThread(
          () -> {
            module =
                holdings.add(KernelImage.load(model, code.ptxResource(), gpu), KernelModule::close);
            offloaded =
                options
                    .parameterOffload()
                    .map(
                        settings ->
                            holdings.add(
                                new HostParameters(settings, steps().residency()),
                                HostParameters::close))
                    .orElse(null);
            holdings.add(parameters, Parameters::close).initialize(init, weights, this, offloaded);
          });
    } catch (RuntimeException | Error failure) {
      close();
      throw failure;
    }
  }

  @Override
  public String device() {
    return gpu.toString();
  }

  @Override
  public Plans open(Supplier<Program> recorder) {
    gpu.adoptThread();
    return new CudaPlans(this, recorder, code.call(), /* results= */ null);
  }

  @Override
  public Plans open(Segment segment, Supplier<Program> recorder) {
    Consumer<GpuRecorder> onGpu = segment.onGpu();
    if (onGpu == null) {
      return cpu().open(recorder);
    }
    gpu.adoptThread();
    return new CudaPlans(this, recorder, onGpu, new SegmentResults(copier));
  }

  /** No kernel takes strings or 16-bit floats, so the host would fetch those in every call. */
  @Override
  public StateStore newStateStore(ElementType type, int axis, boolean widened) {
    return type.isHalf() || type == ElementType.STRING
        ? new HeapState(axis)
        : new DeviceState(axis, gpu, copier, states);
  }

  KernelModule module() {
    return Objects.requireNonNull(module);
  }

  Parameters parameters() {
    return parameters;
  }

  /** Returns new buffers for a stream that runs {@code program}, if the model is offloaded. */
  Optional<ParameterBuffers> buffersFor(GpuProgram program) {
    return Optional.ofNullable(offloaded)
        .map(homes -> new ParameterBuffers(steps().deliveries(program), homes, gpu));
  }

  GpuSteps steps() {
    return new GpuSteps(init, options.parameterOffload(), gpu.multiprocessors());
  }

  /** A matmul's code for a GPU with little shared memory keeps fewer slices in flight, to fit. */
  Work.Grid grid(Command.Launch launch) {
    Work.Grid grid = launch.work().on(gpu.multiprocessors());
    if (grid.sharedBytes() <= gpu.sharedBytes()) {
      return grid;
    }
    if (!(launch.work() instanceof TiledMatmul)) {
      throw new IngotException(
          "node %s needs %d bytes of shared memory, but %s has %d: use a newer GPU, or pin the node with @host"
              .formatted(launch.node(), grid.sharedBytes(), gpu, gpu.sharedBytes()));
    }
    return new Work.Grid(
        grid.kernel(),
        grid.blocks(),
        grid.parts(),
        grid.threads(),
        gpu.sharedBytes(),
        grid.scratchBytes());
  }

  /** Returns the back end of the nodes on the host. A model without any never loads oneDNN. */
  synchronized Backend cpu() {
    if (cpu == null) {
      cpu =
          offloaded == null
              ? new CpuBackend(weights, options)
              : new CpuBackend(weights, options, offloaded.residency());
    }
    return cpu;
  }

  @Override
  public synchronized void close() {
    try (gpu) {
      if (cpu != null) {
        cpu.close();
      }
      states.forEach(DeviceState::close);
      gpu.borrowThread(holdings::close);
    }
  }
}
