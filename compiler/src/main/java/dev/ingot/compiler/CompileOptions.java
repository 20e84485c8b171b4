package dev.ingot.compiler;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.codegen.source.ModelName;
import dev.ingot.compiler.offload.MemoryBudget;
import dev.ingot.compiler.offload.OffloadFile;
import dev.ingot.compiler.offload.ResolvedOffload;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.SourceText;
import dev.ingot.patterns.rule.RuleSet;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jetbrains.annotations.ApiStatus;

/**
 * How to compile. Options are immutable, and each {@code with} method returns new ones.
 *
 * <pre>{@code
 * CompileOptions.defaults().withDim("n", 1).withPatterns(Path.of("mine.pat")).withVerifiedRewrites(true)
 * }</pre>
 */
public final class CompileOptions {
  private static final CompileOptions DEFAULTS = new CompileOptions();

  private final Map<String, Long> dims = new HashMap<>();
  private final Map<String, Long> typicalDims = new HashMap<>();
  private final Map<String, List<Long>> shapes = new HashMap<>();
  private final Map<String, Tensor> constants = new HashMap<>();
  private List<String> outputs = List.of();
  private RuleSet rules = RuleSet.EMPTY;
  private Optional<ModelName> className = Optional.empty();
  private Optional<Precision> precision = Optional.empty();
  private Optional<Device> target = Optional.empty();
  private Optional<Set<GpuArchitecture>> gpuArchitectures = Optional.empty();
  private Optional<TuningOptions> tuning = Optional.empty();
  private Optional<TableStore> tables = Optional.empty();
  private Optional<String> loss = Optional.empty();
  private Optional<Offload> offload = Optional.empty();
  private List<String> offloadNotices = List.of();
  private Optional<MemoryBudget> memoryBudget = Optional.empty();
  private boolean optimizes = true;
  private boolean verifiesRewrites;
  private long rewriteLimit = Long.MAX_VALUE;

  private CompileOptions() {}

  /** Returns the options for the CPU, with all built-in rewrites and no size fixed. */
  public static CompileOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Compiles for {@code cpu}, which is the default, for {@code cuda:N}, or for {@code cuda}, the
   * first GPU.
   */
  public CompileOptions withTarget(String name) {
    Device device =
        name.equals("cpu")
            ? new Device.Host()
            : Device.named(name)
                .filter(Device.Cuda.class::isInstance)
                .orElseThrow(
                    () -> new IngotException("a target is cpu, cuda or cuda:N, but not " + name));
    return changed(copy -> copy.target = Optional.of(device));
  }

  /**
   * Makes machine code for only some of {@code sm_75}, {@code sm_80}, {@code sm_86}, {@code sm_89}
   * and {@code sm_90}, which is quicker. Any GPU from {@code sm_80} on can still run the PTX.
   */
  public CompileOptions withGpuArchitectures(String... names) {
    if (names.length == 0) {
      throw new IngotException("the GPU architectures are one or more names, such as sm_86");
    }
    Set<GpuArchitecture> named =
        Stream.of(names).map(String::strip).map(GpuArchitecture::named).collect(Collectors.toSet());
    return changed(copy -> copy.gpuArchitectures = Optional.of(named));
  }

  /**
   * Places the parameters as {@code settings} say. The class keeps them as its default, which
   * {@link dev.ingot.runtime.LoadOptions#withOffload} overrides.
   */
  public CompileOptions withOffload(Offload settings) {
    return withOffload(settings, List.of());
  }

  /** As the other {@code withOffload}, with the settings in a JSON file. */
  public CompileOptions withOffload(Path file) {
    List<String> notices = new ArrayList<>();
    return withOffload(OffloadFile.read(file, notices::add), notices);
  }

  private CompileOptions withOffload(Offload settings, List<String> notices) {
    return changed(
        copy -> {
          copy.offload = Optional.of(settings);
          copy.offloadNotices = notices;
        });
  }

  /**
   * Works out the sizes for offload from the memory that the model's process may take. Settings
   * from {@link #withOffload} still give the folder and the pinning.
   */
  public CompileOptions withMemory(long bytes) {
    MemoryBudget budget = new MemoryBudget(bytes);
    return changed(copy -> copy.memoryBudget = Optional.of(budget));
  }

  /** Fixes a symbolic size. */
  public CompileOptions withDim(String symbol, long size) {
    return changed(copy -> copy.dims.put(symbol, size));
  }

  /** Fixes the shape of an input, and with it the symbols in that input's type. */
  public CompileOptions withShape(String input, long... shape) {
    return changed(copy -> copy.shapes.put(input, Arrays.stream(shape).boxed().toList()));
  }

  /**
   * Names the usual value of a symbolic size, which stays symbolic. The jar holds finished plans
   * for those values, so a first call with them returns sooner.
   */
  public CompileOptions withTypicalDim(String symbol, long size) {
    return changed(copy -> copy.typicalDims.put(symbol, size));
  }

  /**
   * Times the alternatives for each kernel on this machine while compiling, and keeps the choices
   * with the class. They depend on the times, so the jar is no longer reproducible.
   */
  public CompileOptions withTuning(TuningOptions options) {
    return changed(copy -> copy.tuning = Optional.of(options));
  }

  /**
   * Puts the rows of the model's tables into its jar. A model that is loaded without a store starts
   * from them. They are read when the jar is written or the model is loaded, so {@code store} must
   * be open until then.
   */
  public CompileOptions withTables(TableStore store) {
    return changed(copy -> copy.tables = Optional.of(store));
  }

  /**
   * Cuts the model at the named values, which become its outputs in this order. Whatever they do
   * not need is dropped, inputs too, and need not be supported.
   */
  public CompileOptions withOutputs(String... names) {
    if (names.length == 0 || Arrays.asList(names).contains("")) {
      throw new IngotException("the outputs are the names of one or more values");
    }
    List<String> distinct = Stream.of(names).distinct().toList();
    return changed(copy -> copy.outputs = distinct);
  }

  /** Turns an input into a constant. */
  public CompileOptions withConstant(String input, Tensor value) {
    return changed(copy -> copy.constants.put(input, value));
  }

  /** Turns several inputs into constants. One that is a constant already keeps its value. */
  public CompileOptions withConstants(Map<String, Tensor> values) {
    return changed(copy -> values.forEach(copy.constants::putIfAbsent));
  }

  /**
   * Adds the backward graph. Each of the model's weights gets an output {@code NAME.grad}, which is
   * the gradient of the mean of the named value.
   */
  public CompileOptions withGradient(String loss) {
    return changed(copy -> copy.loss = Optional.of(loss));
  }

  /** Adds the rules of a {@code .pat} file, which are tried before the built-in ones. */
  public CompileOptions withPatterns(Path file) {
    return changed(copy -> copy.rules = rules.with(file));
  }

  /** Adds the rules in {@code text}, which messages call {@code name}. */
  public CompileOptions withPatterns(String name, String text) {
    return changed(copy -> copy.rules = rules.with(new SourceText(name, text)));
  }

  /** Names the generated class, with its package. By default it is named after the model. */
  public CompileOptions withClassName(String qualifiedName) {
    return changed(copy -> copy.className = Optional.of(new ModelName(qualifiedName)));
  }

  /**
   * Lets convolutions and matmuls multiply in a lower precision, where the hardware has it. By
   * default they keep the one that the graph states, which for an ONNX file is {@code f32}.
   */
  public CompileOptions withPrecision(Precision allowed) {
    return changed(copy -> copy.precision = Optional.of(allowed));
  }

  /** Turns the built-in rewrites on or off. Rules from {@link #withPatterns} apply either way. */
  public CompileOptions withOptimization(boolean on) {
    return changed(copy -> copy.optimizes = on);
  }

  /** Evaluates each rewrite before and after, and stops at one that changes a result. */
  public CompileOptions withVerifiedRewrites(boolean on) {
    return changed(copy -> copy.verifiesRewrites = on);
  }

  /** Makes only the first {@code rewrites} rewrites, to bisect for a faulty one. */
  public CompileOptions withStopAfter(long rewrites) {
    if (rewrites < 0) {
      throw new IngotException("the number of rewrites to stop after cannot be " + rewrites);
    }
    return changed(copy -> copy.rewriteLimit = rewrites);
  }

  /**
   * Returns these options for a graph that has their sizes, constants and outputs in it already.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public CompileOptions withoutBindings() {
    return changed(
        copy -> {
          List.of(copy.dims, copy.shapes, copy.constants).forEach(Map::clear);
          copy.outputs = List.of();
        });
  }

  /**
   * Returns the values at which the model is cut, or none.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public List<String> outputs() {
    return outputs;
  }

  /**
   * Returns what these options fix about the inputs.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Bindings bindings() {
    return new Bindings(dims, shapes, constants);
  }

  /**
   * Returns where the model is to run.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Device target() {
    return target.orElseGet(Device.Host::new);
  }

  /**
   * Returns the settings of {@link #withOffload}, if there are any.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<Offload> offload() {
    return offload;
  }

  /**
   * Returns the memory that the process may take, if that is limited.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<MemoryBudget> memoryBudget() {
    return memoryBudget;
  }

  /**
   * Works out the offload settings for a placed graph, if the options say anything of offload.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<ResolvedOffload> resolveOffload(Graph placed) {
    return ResolvedOffload.of(placed, offload, memoryBudget)
        .map(resolved -> resolved.after(offloadNotices));
  }

  /**
   * Tells whether the options say anything of offload.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public boolean asksForOffload() {
    return offload.isPresent() || memoryBudget.isPresent();
  }

  /** Returns these options, with what a jar was compiled with wherever they say nothing. */
  CompileOptions orThoseOf(ModelJar jar) {
    return changed(
        copy -> {
          copy.className = className.or(() -> Optional.of(jar.name()));
          copy.target = target.or(() -> Optional.of(jar.target()));
          copy.offload = offload.or(() -> jar.offload().map(Offload::of));
          // The store lives as long as the compilation, and is freed with it.
          copy.tables = tables.or(jar::tables);
        });
  }

  Bindings typicalSizes() {
    return new Bindings(typicalDims, Map.of(), Map.of());
  }

  Optional<Set<GpuArchitecture>> gpuArchitectures() {
    if (gpuArchitectures.isPresent() && target() instanceof Device.Host) {
      throw new IngotException("GPU architectures need the target cuda, but it is cpu");
    }
    return gpuArchitectures;
  }

  Optional<TuningOptions> tuning() {
    return tuning;
  }

  /**
   * Returns the store whose rows go into the model, if there is one.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<TableStore> tables() {
    return tables;
  }

  Optional<String> loss() {
    return loss;
  }

  RuleSet rules() {
    return rules;
  }

  Optional<ModelName> className() {
    return className;
  }

  Optional<Precision> precision() {
    return precision;
  }

  boolean optimizes() {
    return optimizes;
  }

  boolean verifiesRewrites() {
    return verifiesRewrites;
  }

  long rewriteLimit() {
    return rewriteLimit;
  }

  private CompileOptions changed(Consumer<CompileOptions> change) {
    CompileOptions copy = new CompileOptions();
    copy.dims.putAll(dims);
    copy.typicalDims.putAll(typicalDims);
    copy.shapes.putAll(shapes);
    copy.constants.putAll(constants);
    copy.outputs = outputs;
    copy.rules = rules;
    copy.offload = offload;
    copy.offloadNotices = offloadNotices;
    copy.memoryBudget = memoryBudget;
    copy.tuning = tuning;
    copy.tables = tables;
    copy.target = target;
    copy.gpuArchitectures = gpuArchitectures;
    copy.className = className;
    copy.precision = precision;
    copy.loss = loss;
    copy.optimizes = optimizes;
    copy.verifiesRewrites = verifiesRewrites;
    copy.rewriteLimit = rewriteLimit;
    change.accept(copy);
    return copy;
  }
}
