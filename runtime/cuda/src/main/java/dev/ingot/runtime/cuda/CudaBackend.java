package dev.ingot.runtime.cuda;

import dev.ingot.runtime.Backend;
import dev.ingot.runtime.CpuBackend;
import dev.ingot.runtime.GpuSteps;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Plans;
import dev.ingot.runtime.StateSpec;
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
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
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
  private final BlockPool invariants;
  private final Set<StateStore> states = ConcurrentHashMap.newKeySet();
  private @Nullable KernelModule module;
  private @Nullable HostParameters offloaded;
  private @Nullable CpuBackend cpu;

  CudaBackend(Class<?> model, GpuCode code, Weights weights, LoadOptions options) {
    this.code = code;
    this.weights = weights;
    this.options = options;
    this.init = GpuRecorder.record(code.init());
    this.gpu = new Gpu(options.gpu().orElse(code.ordinal()));
    this.copier = holdings.add(new Copier(gpu), Copier::close);
    this.invariants = holdings.add(newBlockPool(), BlockPool::close);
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
    return new CudaPlans(this, recorder, code.call(), /* segment= */ false);
  }

  @Override
  public Plans open(Segment segment, Supplier<Program> recorder) {
    Consumer<GpuRecorder> onGpu = segment.onGpu();
    if (onGpu == null) {
      return cpu().open(recorder);
    }
    gpu.adoptThread();
    return new CudaPlans(this, recorder, onGpu, /* segment= */ true);
  }

  /** The generated code takes the size of an output that is cut short from the recording. */
  @Override
  public Optional<Plans> openVariant(Supplier<Program> recorder) {
    return Optional.of(open(recorder));
  }

  /** Whether a cache is widened is the choice of the code that appends to it. */
  @Override
  public StateStore newStateStore(ElementType type, int axis, boolean widened) {
    return type == ElementType.STRING
        ? new HeapState(axis)
        : new DeviceState(type, axis, gpu, copier, states);
  }

  @Override
  public StateStore newRecurrentStore(ElementType type, int output) {
    return type == ElementType.STRING
        ? new HeapState(StateSpec.NO_AXIS)
        : new RecurrentState(output, gpu, copier, states);
  }

  @Override
  public Tensor invariant(Tensor value) {
    return OpaqueTensors.isOpaque(value)
            || value.elementType() == ElementType.STRING
            || value.isRagged()
        ? value
        : OpaqueTensors.of(
            value.elementType(), new LoopInvariant(value, invariants, copier), value.shape());
  }

  BlockPool newBlockPool() {
    return new BlockPool(copier);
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
      states.forEach(StateStore::close);
      gpu.borrowThread(holdings::close);
    }
  }
}
