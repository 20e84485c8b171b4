package dev.ingot.compiler.inspect;

import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.compiler.viewer.Viewer;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.list.Lists;
import dev.ingot.patterns.Remark;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.IngotException;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jetbrains.annotations.ApiStatus;

/**
 * What a compilation made of a model, and why. A {@link Format} shows it.
 *
 * <pre>{@code
 * System.out.print(Ingot.compile(Path.of("block.ir")).inspection().why("y"));
 * }</pre>
 *
 * <p>It ends at the placed stage until it is asked to {@link #plan}, which takes a Java compiler.
 */
public final class Inspection {
  private final Map<Stage, Graph> graphs;
  private final List<Remark> remarks;
  private final List<Source> folded;
  private final List<String> notices;
  private final int sourceNodes;

  /** Loads the class that is generated from the placed stage. */
  private final Optional<Function<LoadOptions, Model>> loader;

  private final Optional<PlannedStage> planned;

  /**
   * Keeps the graphs themselves, which no one may change afterwards.
   *
   * @param folded the source nodes that the importer worked out itself, or found unused
   * @param sourceNodes how many nodes the user's model has
   * @hidden
   */
  @ApiStatus.Internal
  public Inspection(
      Map<Stage, Graph> graphs,
      List<Remark> remarks,
      List<Source> folded,
      List<String> notices,
      int sourceNodes) {
    this(graphs, remarks, folded, notices, sourceNodes, Optional.empty(), Optional.empty());
  }

  private Inspection(
      Map<Stage, Graph> graphs,
      List<Remark> remarks,
      List<Source> folded,
      List<String> notices,
      int sourceNodes,
      Optional<Function<LoadOptions, Model>> loader,
      Optional<PlannedStage> planned) {
    this.loader = loader;
    this.planned = planned;
    this.graphs = Collections.unmodifiableMap(new EnumMap<>(graphs));
    this.remarks = List.copyOf(remarks);
    this.folded = List.copyOf(folded);
    this.notices = List.copyOf(notices);
    this.sourceNodes = sourceNodes;
  }

  /**
   * Describes a graph whose history is not known, such as that of a compiled jar.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public static Inspection ofPlaced(Graph graph) {
    return new Inspection(
        Map.of(Stage.PLACED, graph), List.of(), List.of(), List.of(), graph.work().size());
  }

  /**
   * Returns this with a way to load the model, which lets it be planned.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Inspection withLoader(Function<LoadOptions, Model> model) {
    return new Inspection(
        graphs, remarks, folded, notices, sourceNodes, Optional.of(model), planned);
  }

  /**
   * Returns this with further notices.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Inspection withNotices(List<String> more) {
    return new Inspection(
        graphs, remarks, folded, Lists.concat(notices, more), sourceNodes, loader, planned);
  }

  /**
   * Returns this with a plan of its placed stage as the last stage.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Inspection withPlan(PlannedStage plan) {
    return new Inspection(graphs, remarks, folded, notices, sourceNodes, loader, Optional.of(plan));
  }

  /**
   * Returns this with the planned stage as its last. Nothing runs, and no GPU is needed.
   *
   * <pre>{@code
   * inspection.plan(PlanOptions.defaults().withCpu(Cpu.AVX2)).stepsOf("y").get(0).reasons();
   * }</pre>
   *
   * @throws IngotException if this ends before the placed stage, or the sizes do not fit the model
   */
  public Inspection plan(PlanOptions options) {
    Graph placed = graph(Stage.PLACED);
    return withPlan(options.plan(placed, loader.orElseThrow(() -> notKept(Stage.PLANNED))));
  }

  /**
   * Returns the planned stage, if this has been planned.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<PlannedStage> plannedStage() {
    return planned;
  }

  /** Returns the steps of the planned stage. If need be, this plans with the default options. */
  public List<PlanStep> steps() {
    return upTo(Stage.PLANNED).planned.orElseThrow().steps();
  }

  /** Returns those {@link #steps} that cover a source node, named by itself or by its value. */
  public List<PlanStep> stepsOf(String name) {
    return new Story(upTo(Stage.PLANNED), name).steps();
  }

  /**
   * Returns the graph at each known stage, in order. The planned stage has none of its own.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Map<Stage, Graph> graphs() {
    return graphs;
  }

  /**
   * Returns the source nodes that the importer worked out itself, or found unused.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public List<Source> folded() {
    return folded;
  }

  /** Returns how many nodes the model's file has. */
  public int sourceNodes() {
    return sourceNodes;
  }

  /** Returns each rewrite and each near miss, in order. */
  public List<Remark> remarks() {
    return remarks;
  }

  /** Returns what a user should know, such as that a rule of theirs never applied. */
  public List<String> notices() {
    return notices;
  }

  /** Returns the kernels of the last stage, in the order in which they run. */
  public List<Kernel> kernels() {
    return graph().work().stream().map(Kernel::new).toList();
  }

  /** Returns the stage that this describes, which {@link #upTo} sets back. */
  public Stage lastStage() {
    return planned.isPresent() ? Stage.PLANNED : Collections.max(graphs.keySet());
  }

  /**
   * Returns the graph of the last stage that has one.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Graph graph() {
    return graph(Collections.max(graphs.keySet()));
  }

  /**
   * Returns the graph of a stage.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Graph graph(Stage stage) {
    Graph graph = graphs.get(stage);
    if (graph == null) {
      throw notKept(stage);
    }
    return graph;
  }

  private IngotException notKept(Stage stage) {
    return new IngotException(
        "the stage " + stage + " is not kept here; there is only " + graphs.keySet());
  }

  /**
   * Returns this as it stood when {@code stage} had just been made, or {@link #plan}s by default.
   */
  public Inspection upTo(Stage stage) {
    if (stage == Stage.PLANNED) {
      return planned.isPresent() ? this : plan(PlanOptions.defaults());
    }
    Map<Stage, Graph> earlier = new EnumMap<>(graphs);
    earlier.keySet().removeIf(other -> other.compareTo(stage) >= 0);
    earlier.put(stage, graph(stage));
    List<Remark> made =
        remarks.stream().filter(remark -> remark.stage().compareTo(stage) <= 0).toList();
    return new Inspection(earlier, made, folded, notices, sourceNodes, loader, Optional.empty());
  }

  /**
   * Tells what became of a node and why, from import to the last stage. Its own name or its value's
   * will do.
   */
  public String why(String name) {
    return new Story(this, name).tell();
  }

  /** Returns the kernels that do the work of a source node, named by itself or by its value. */
  public List<Kernel> kernelsOf(String name) {
    return new Story(this, name).kernels().stream().map(Kernel::new).toList();
  }

  /** Returns the remarks that concern a source node, named by itself or by its value. */
  public List<Remark> remarksOn(String name) {
    return new Story(this, name).remarks();
  }

  /**
   * Returns the viewer's page, with the time of each planned step, if any are given, as heat.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public String page(List<Double> stepMillis) {
    return Viewer.html(graphs, remarks, folded, notices, planned, stepMillis);
  }

  /**
   * Returns a few lines: nodes before and after, kernels by kind, near misses and, once planned,
   * slow fallbacks.
   */
  public String summary() {
    return CompileSummary.of(this);
  }
}
