package dev.ingot.compiler;

import dev.ingot.codegen.jar.ModelCode;
import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.codegen.source.ModelName;
import dev.ingot.codegen.source.SizeChecks;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.offload.ResolvedOffload;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.Nullable;

/** A model that has been through every pass. Its class is generated when it is first needed. */
public final class Compilation {
  private final Inspection inspection;
  private final Optional<ResolvedOffload> offload;
  private final ModelName name;
  private final Map<String, Dim> typicalSizes;
  private final Device target;
  private final Optional<TableStore> tables;
  private final Optional<Set<GpuArchitecture>> gpuArchitectures;
  private Optional<Choices> inheritedChoices = Optional.empty();
  private List<Requirement> inheritedChecks = List.of();
  private @Nullable ModelCode code;
  private Optional<TuningReport> tuning = Optional.empty();

  Compilation(Inspection placed, CompileOptions options) {
    this.offload = options.resolveOffload(placed.graph());
    this.inspection =
        placed
            .withNotices(offload.map(ResolvedOffload::notices).orElse(List.of()))
            .withLoader(this::load);
    this.typicalSizes = options.typicalSizes().resolve(placed.graph());
    this.target = options.target();
    this.tables = options.tables();
    this.gpuArchitectures = options.gpuArchitectures();
    this.name = options.className().orElseGet(() -> ModelName.forGraph(inspection.graph().name()));
  }

  /** Returns the graph at each stage, and the reasons for each rewrite made or missed. */
  public Inspection inspection() {
    return inspection;
  }

  /** Returns the settings that the class loads with by default, if the options gave any. */
  public Optional<Offload> offload() {
    return offload.map(ResolvedOffload::settings);
  }

  /**
   * Returns the store whose rows go into the model: that of the options, or a checkpoint's.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<TableStore> tables() {
    return tables;
  }

  /** Returns what tuning has found, if the options asked for it. */
  public synchronized Optional<TuningReport> tuning() {
    return tuning;
  }

  /** Returns the qualified name of the generated class. */
  public String className() {
    return name.qualified();
  }

  /** Returns the Java source of the generated class, to which a jar adds its files' checksums. */
  public String source() {
    return code().source();
  }

  /** Returns the CUDA C++ of the generated kernels, if any node is on a GPU. It needs no nvcc. */
  public Optional<String> cudaSource() {
    return code().cudaSource();
  }

  /** Writes the jar. If that fails, an earlier file of this name stays as it was. */
  public void writeJar(Path file) {
    code().writeJar(file, typicalSizes);
  }

  /** Loads the generated class from memory, to run on all cores. */
  public Model load() {
    return load(LoadOptions.defaults());
  }

  /** Loads the generated class from memory. */
  public Model load(LoadOptions options) {
    return code().load(options);
  }

  synchronized void tune(TuningOptions options) {
    if (target instanceof Device.Cuda) {
      throw new IngotException("--tune times kernels on a CPU, but the target is " + target);
    }
    if (offload.filter(ResolvedOffload::streams).isPresent()) {
      throw new IngotException("--tune needs all parameters in memory, but some are offloaded");
    }
    TuningReport report = TuningReport.measure(code(), inspection.graph(), options);
    code = code().with(report.choices());
    tuning = Optional.of(report);
  }

  /**
   * Keeps what the class in {@code jar} has beyond its graph. A new tuning replaces the choices.
   */
  synchronized void inherit(ModelJar jar, CompileOptions options) {
    inheritedChecks = jar.sizeChecks(options.bindings());
    inheritedChoices = options.tuning().isPresent() ? Optional.empty() : jar.choices();
  }

  /**
   * Returns what the model requires of the sizes of its inputs. A later stage may rely on these and
   * no longer state them, so a model that is made from one must be given them.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public synchronized List<Requirement> sizeChecks() {
    return Lists.concat(inheritedChecks, SizeChecks.onEntry(inspection.graph(Stage.IMPORTED)));
  }

  private void checkOnTarget(Node node) {
    if (node.site().deviceOrHost() instanceof Device.Cuda gpu && !gpu.equals(target)) {
      throw new UnsupportedException(
          node.place() + ": " + node + " is on " + gpu + ", so it needs --target " + gpu);
    }
  }

  private synchronized ModelCode code() {
    if (code == null) {
      inspection.graph().allNodes().forEach(this::checkOnTarget);
      Optional<ParameterOffload> offloaded =
          offload()
              .map(Offload::parameters)
              .filter(settings -> settings.device() != OffloadDevice.NONE);
      code =
          new ModelCode(
              inspection.graph(),
              inspection.graph(Stage.IMPORTED),
              inheritedChecks,
              name,
              tables,
              offloaded);
      code = inheritedChoices.map(code::with).orElse(code);
      code = gpuArchitectures.map(code::onlyFor).orElse(code);
    }
    return code;
  }
}
