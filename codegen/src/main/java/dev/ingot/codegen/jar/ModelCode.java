package dev.ingot.codegen.jar;

import dev.ingot.codegen.cuda.GpuSchedule;
import dev.ingot.codegen.cuda.Nvcc;
import dev.ingot.codegen.source.ModelClass;
import dev.ingot.codegen.source.ModelName;
import dev.ingot.codegen.source.PlanGraph;
import dev.ingot.codegen.source.SizeChecks;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.runtime.GpuProvider;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.ModelInternals;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The class of a placed graph. Loading it and shipping it run the same code. In a jar it also
 * states the checksums of its resources, which in memory nobody can replace.
 */
public final class ModelCode {

  /** Stored plans add at most a quarter of the weights' size to a jar, and at most this much. */
  private static final long MAX_PLAN_BYTES = 4 << 20;

  private static final long TRIAL_SIZE = 64;

  /** Less room than this would not hold a plan that saves any time. */
  private static final long MIN_PLAN_BYTES = 64 << 10;

  private final Graph graph;
  private final ModelName name;
  private final WeightLayout weights;
  private final Function<SortedMap<String, Long>, String> sourceForChecksums;
  private final String source;
  private final Optional<GpuSchedule> gpu;
  private final Optional<CompiledRows> rows;
  private final Optional<Choices> choices;
  private final Set<GpuArchitecture> architectures;

  /** Whether its plans depend only on the processor and the sizes, so that a jar can hold them. */
  private final boolean plansAhead;

  /** The PTX and the cubins by path, for each set of architectures that has been asked for. */
  private final Map<Set<GpuArchitecture>, Map<String, byte[]>> kernels = new HashMap<>();

  private @Nullable Map<String, byte[]> classes;

  /**
   * Compiles {@code graph}, into a class that refuses all sizes that the {@code original} would.
   *
   * @param inherited the checks of the jar that the original was read from, if it was
   * @param tables has the rows that the model starts from, if it is loaded without a store
   * @param offload the settings that the class loads with by default
   */
  public ModelCode(
      Graph graph,
      Graph original,
      List<Requirement> inherited,
      ModelName name,
      Optional<TableStore> tables,
      Optional<ParameterOffload> offload) {
    PlanGraph plan = new PlanGraph(graph);
    this.rows = tables.map(store -> new CompiledRows(original, store));
    this.graph = graph;
    this.name = name;
    this.weights = WeightLayout.of(graph, name.simpleName() + ".weights", initializer -> true);
    this.gpu = plan.gpuSchedule();
    // A graph of several segments has kept the original's checks through its rewrites.
    List<Requirement> checks =
        Lists.concat(
            Lists.concat(
                inherited, graph.isStraightLine() ? SizeChecks.onEntry(original) : List.of()),
            graph.checks());
    this.sourceForChecksums =
        checksums ->
            ModelClass.write(
                plan,
                checks,
                name,
                weights,
                gpu,
                rows.map(any -> name.simpleName() + Selection.EXTENSION),
                offload,
                checksums);
    this.source = sourceForChecksums.apply(new TreeMap<>());
    this.choices = Optional.empty();
    this.architectures = EnumSet.allOf(GpuArchitecture.class);
    this.plansAhead =
        gpu.isEmpty() && offload.isEmpty() && !plan.hasLookups() && graph.isStraightLine();
  }

  private ModelCode(ModelCode code, Optional<Choices> choices, Set<GpuArchitecture> architectures) {
    this.graph = code.graph;
    this.name = code.name;
    this.weights = code.weights;
    this.gpu = code.gpu;
    this.rows = code.rows;
    this.sourceForChecksums = code.sourceForChecksums;
    this.source = code.source;
    this.classes = code.classes;
    this.choices = choices;
    this.architectures = architectures;
    this.plansAhead = code.plansAhead;
  }

  /** Returns the same class, with tuned choices beside it. */
  public ModelCode with(Choices tuned) {
    return new ModelCode(this, Optional.of(tuned), architectures);
  }

  /** Returns the same class, with machine code for only these GPUs. */
  public ModelCode onlyFor(Set<GpuArchitecture> gpus) {
    return new ModelCode(this, choices, EnumSet.copyOf(gpus));
  }

  /** Returns the source, once javac has accepted it. */
  public String source() {
    classes();
    return source;
  }

  /** Returns the CUDA C++ of the kernels, if any node is on a GPU. */
  public Optional<String> cudaSource() {
    return gpu.map(GpuSchedule::source);
  }

  public Model load(LoadOptions options) {
    Map<String, byte[]> all = new TreeMap<>(tunedChoices());
    if (gpu.isPresent() && !options.isForPlanning()) {
      all.putAll(kernels(architectureHere(options.gpu().orElse(gpu.get().ordinal()))));
    }
    if (options.tables().isEmpty()) {
      rows.ifPresent(saved -> all.put(rowsPath(), saved.toBytes()));
    }
    return ModelJar.instantiate(
        new MemoryClassLoader(classes(), all, weightsPath(), weights), name, options);
  }

  /**
   * Writes the jar whole or not at all. Equal graphs give equal bytes on one JDK.
   *
   * @param typicalSizes the values of symbols that its stored plans are made for
   */
  public void writeJar(Path file, Map<String, Dim> typicalSizes) {
    Map<String, byte[]> compiled = new TreeMap<>(tunedChoices());
    if (gpu.isPresent()) {
      compiled.putAll(kernels(architectures));
    }
    storedPlans(typicalSizes).forEach((plan, bytes) -> compiled.put(inPackage(plan), bytes));
    AtomicFile.writePositioned(
        file,
        channel -> {
          JarWriter jar = new JarWriter(channel, ModelJar.manifest(name));
          // The resources go first, since their checksums are known only once they are written.
          String tied = sourceForChecksums.apply(addResources(jar, compiled));
          for (var entry : Javac.compile(name, tied).entrySet()) {
            jar.add(entry.getKey().replace('.', '/') + ".class", entry.getValue());
          }
          jar.add(ModelJar.notePath(name, ".java"), tied.getBytes(StandardCharsets.UTF_8));
          jar.add(
              ModelJar.notePath(name, ".ir"),
              Printer.print(graph, weights).getBytes(StandardCharsets.UTF_8));
          jar.finish();
        });
  }

  /** Returns the checksums of those that results depend on, by their names beside the class. */
  private SortedMap<String, Long> addResources(JarWriter jar, Map<String, byte[]> compiled)
      throws IOException {
    SortedMap<String, Long> checksums = new TreeMap<>();
    for (var entry : compiled.entrySet()) {
      checksums.put(besideClass(entry.getKey()), jar.add(entry.getKey(), entry.getValue()));
    }
    checksums.remove(name.simpleName() + Choices.EXTENSION);
    if (rows.isPresent()) {
      checksums.put(besideClass(rowsPath()), jar.add(rowsPath(), rows.get()));
    }
    checksums.put(besideClass(weightsPath()), jar.addWeights(weightsPath(), weights));
    return checksums;
  }

  /**
   * Returns the surveys of the weights, and plans for likely machines, by their names beside the
   * class.
   */
  private Map<String, byte[]> storedPlans(Map<String, Dim> typicalSizes) {
    long budget = Math.min(weights.byteCount() / 4, MAX_PLAN_BYTES);
    List<TensorType> types = likeliestInputs(typicalSizes);
    if (!plansAhead || budget < MIN_PLAN_BYTES) {
      return Map.of();
    }
    try (Model model = load(LoadOptions.defaults().withThreads(1).forPlanning())) {
      Map<String, byte[]> resources =
          new TreeMap<>(ModelInternals.survey(model, trialShapes(typicalSizes), budget));
      if (types.stream().allMatch(TensorType::isStatic)) {
        long left = budget - resources.values().stream().mapToLong(bytes -> bytes.length).sum();
        resources.putAll(
            ModelInternals.precompile(model, types.stream().map(TensorType::sizes).toList(), left));
      }
      return resources;
    }
  }

  /** Returns the inputs' shapes at their typical sizes, or else at one that few models refuse. */
  private List<long[]> trialShapes(Map<String, Dim> typicalSizes) {
    Map<String, Dim> sizes = new HashMap<>(typicalSizes);
    for (Node input : graph.inputs()) {
      for (Dim size : input.type().shape()) {
        size.symbols().forEach(symbol -> sizes.putIfAbsent(symbol, Dim.of(TRIAL_SIZE)));
      }
    }
    return graph.inputs().stream().map(input -> input.type().substitute(sizes).sizes()).toList();
  }

  /** Returns the inputs' types at their typical sizes. A batch that has none is taken as 1. */
  private List<TensorType> likeliestInputs(Map<String, Dim> typicalSizes) {
    return graph.inputs().stream()
        .map(input -> input.type().substitute(typicalSizes))
        .map(
            type ->
                type.rank() == 0 || type.size(0).isConstant() ? type : type.withSize(0, Dim.ONE))
        .toList();
  }

  private String inPackage(String resource) {
    return name.path().substring(0, name.path().lastIndexOf('/') + 1) + resource;
  }

  private static String besideClass(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  private synchronized Map<String, byte[]> classes() {
    if (classes == null) {
      classes = Javac.compile(name, source);
    }
    return classes;
  }

  /** Only this needs {@code nvcc}. */
  private synchronized Map<String, byte[]> kernels(Set<GpuArchitecture> wanted) {
    return kernels.computeIfAbsent(
        wanted,
        any ->
            Nvcc.find(System.getenv())
                .compile(cudaSource().orElseThrow(), wanted, name.path() + ".ptx"));
  }

  /** A model in memory needs machine code only for the GPU that it is loaded onto. */
  private Set<GpuArchitecture> architectureHere(int ordinal) {
    try {
      int capability = GpuProvider.of(ModelCode.class).capability(ordinal);
      return GpuArchitecture.bestFor(capability, architectures.stream())
          .map(Set::of)
          .orElse(Set.of());
    } catch (IngotException reportedAtLoad) {
      return Set.of();
    }
  }

  private Map<String, byte[]> tunedChoices() {
    return choices
        .map(
            tuned ->
                Map.of(
                    name.path() + Choices.EXTENSION, tuned.text().getBytes(StandardCharsets.UTF_8)))
        .orElse(Map.of());
  }

  private String rowsPath() {
    return name.path() + Selection.EXTENSION;
  }

  private String weightsPath() {
    return name.path() + ".weights";
  }
}
