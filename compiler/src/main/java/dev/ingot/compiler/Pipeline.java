package dev.ingot.compiler;

import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.onnx.importer.Imported;
import dev.ingot.compiler.place.Assignment;
import dev.ingot.compiler.place.FusePointwise;
import dev.ingot.compiler.place.Syncs;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Subgraphs;
import dev.ingot.ir.graph.TableSyncs;
import dev.ingot.ir.list.Lists;
import dev.ingot.patterns.Remark;
import dev.ingot.patterns.attention.FuseAttention;
import dev.ingot.patterns.attention.MergeRotaries;
import dev.ingot.patterns.attention.ShrinkMask;
import dev.ingot.patterns.pass.CompressHalfWeights;
import dev.ingot.patterns.pass.CompressIntegerWeights;
import dev.ingot.patterns.pass.DropNoOps;
import dev.ingot.patterns.pass.FoldConstants;
import dev.ingot.patterns.pass.MergeCommonCode;
import dev.ingot.patterns.pass.MergeGatedLayers;
import dev.ingot.patterns.pass.MergeIntegerProjections;
import dev.ingot.patterns.pass.MergeProjections;
import dev.ingot.patterns.pass.ReadCompressedWeights;
import dev.ingot.patterns.pass.TieEmbeddings;
import dev.ingot.patterns.rewrite.Driver;
import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.patterns.rule.Rule;
import dev.ingot.patterns.rule.RuleSet;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The passes, in order. Each is a function from graph to graph. */
final class Pipeline {
  /** Up to this size of its parameters, a model's folded constants are kept in memory. */
  private static final long HELD_ELEMENTS = 32 << 20;

  private final CompileOptions options;
  private final Driver driver;
  private final List<Remark> placements = new ArrayList<>();

  private boolean dropsOffload;

  private Pipeline(CompileOptions options) {
    this.options = options;
    this.driver = new Driver(options.verifiesRewrites(), options.rewriteLimit());
  }

  static Inspection run(Imported imported, CompileOptions options) {
    options.precision().ifPresent(imported.graph()::setPrecision);
    Pipeline pipeline = new Pipeline(options);
    Graph source = pipeline.forTarget(TableSyncs.remove(imported.graph()));
    TableSyncs.checkPushes(source);
    Graph simplified = pipeline.simplify(source);
    Graph fused = pipeline.fuse(simplified);
    Graph placed = TableSyncs.insert(pipeline.place(fused));
    List<Remark> remarks = Lists.concat(pipeline.driver.remarks(), pipeline.placements);
    return new Inspection(
        Map.of(
            Stage.IMPORTED,
            imported.graph(),
            Stage.SIMPLIFIED,
            simplified,
            Stage.FUSED,
            fused,
            Stage.PLACED,
            placed),
        remarks,
        imported.folded(),
        Lists.concat(imported.notices(), pipeline.notices(remarks)),
        imported.sourceNodes());
  }

  private Graph simplify(Graph graph) {
    return rewrite(
        graph,
        Stage.SIMPLIFIED,
        onCpu(new CompressIntegerWeights()),
        List.of(
            new DropNoOps(),
            new MergeCommonCode(),
            new ReadCompressedWeights(),
            new FuseAttention(),
            new ShrinkMask()));
  }

  private Graph fuse(Graph graph) {
    List<Rewrite> merges =
        List.of(
            new DropNoOps(),
            new MergeCommonCode(),
            new MergeProjections(),
            new MergeRotaries(),
            new MergeIntegerProjections());
    return rewrite(graph, Stage.FUSED, List.of(), Lists.concat(merges, weightPasses(graph)));
  }

  /** Checks that the precision suits the target. What has been placed is placed afresh. */
  private Graph forTarget(Graph graph) {
    boolean onGpu = options.target() instanceof Device.Cuda;
    Precision precision = graph.precision();
    if (precision != Precision.F32 && onGpu == (precision == Precision.BF16)) {
      // If no option asks for it, the model's file does.
      String place =
          graph.nodes().stream()
              .filter(node -> options.precision().isEmpty() && !node.origin().sources().isEmpty())
              .map(node -> node.place() + ": ")
              .findFirst()
              .orElse("");
      throw new IngotException(
          "%sthe precision %s needs --target %s; here there are %s"
              .formatted(
                  place,
                  precision,
                  onGpu ? "cpu" : "cuda",
                  onGpu ? "f32, tf32 and f16" : "f32 and bf16"));
    }
    dropsOffload = Syncs.offloadsParameters(graph) && !options.asksForOffload();
    return onGpu ? Syncs.remove(graph) : Syncs.removeOffload(graph);
  }

  /** Returns no passes for a GPU, which has no kernels for compressed weights. */
  private List<Rewrite> onCpu(Rewrite... passes) {
    return options.target() instanceof Device.Cuda ? List.of() : List.of(passes);
  }

  /** Returns the passes on the final weights, for JIT kernels. In bf16, oneDNN packs its own. */
  private List<Rewrite> weightPasses(Graph graph) {
    return graph.precision() == Precision.F32
        ? onCpu(new CompressHalfWeights(), new TieEmbeddings(), new MergeGatedLayers())
        : List.of();
  }

  private boolean defersFolding(Graph graph) {
    return options.asksForOffload()
        || graph.allNodes().stream()
                .filter(Node::isConstant)
                .mapToDouble(node -> (double) node.type().elementCount().value())
                .sum()
            > HELD_ELEMENTS;
  }

  /** On a CPU every tensor's home is the host, so there is nothing to move. */
  private Graph place(Graph fused) {
    if (!(options.target() instanceof Device.Cuda gpu)) {
      return fused;
    }
    Graph withPostOps =
        options.optimizes() ? driver.run(fused, Stage.PLACED, List.of(new FusePointwise())) : fused;
    return insertSyncs(withPostOps, gpu, false);
  }

  private Graph insertSyncs(Graph graph, Device.Cuda gpu, boolean nested) {
    Assignment assignment = new Assignment(graph, gpu, nested);
    placements.addAll(assignment.remarks());
    return Subgraphs.rewrite(
        Syncs.insert(graph, assignment), (inner, symbols) -> insertSyncs(inner, gpu, true));
  }

  /** A user's rules get the whole graph first, or a built-in one could take their nodes away. */
  private Graph rewrite(
      Graph graph, Stage stage, List<Rewrite> beforeFolding, List<Rewrite> passes) {
    List<Rewrite> rewrites = new ArrayList<>(options.rules().of(stage));
    if (!options.optimizes()) {
      return driver.run(graph, stage, rewrites);
    }
    rewrites.addAll(beforeFolding);
    rewrites.add(new FoldConstants(stage, defersFolding(graph)));
    Graph prepared =
        options.rules().of(stage).isEmpty() ? graph : driver.run(graph, stage, rewrites);
    rewrites.addAll(passes);
    rewrites.addAll(RuleSet.builtIn().of(stage));
    Graph rewritten = driver.run(prepared, stage, rewrites);
    return stage == Stage.FUSED
        ? driver.resume(rewritten, stage, RuleSet.chains().all())
        : rewritten;
  }

  /**
   * Tells of what was asked for and did not happen: a rule of the user's, or a check of a rewrite.
   */
  private List<String> notices(List<Remark> all) {
    List<String> notices = new ArrayList<>();
    for (Rule rule : options.rules().all()) {
      List<Remark> remarks =
          all.stream()
              .filter(
                  remark ->
                      remark.place().equals(rule.place()) && remark.rule().equals(rule.name()))
              .toList();
      if (!remarks.isEmpty()
          && remarks.stream().allMatch(remark -> remark.outcome() == Remark.Outcome.REJECTED)) {
        notices.add(
            "%s: rule %s matches, but is never applied: %s"
                .formatted(rule.place(), rule.name(), remarks.get(0).reason()));
      }
    }
    driver.uncheckedRules().stream()
        .distinct()
        .forEach(
            rule ->
                notices.add(
                    "a rewrite by "
                        + rule
                        + " is unchecked, as no trial input suits it; --dim fixes a size"));
    if (dropsOffload) {
      notices.add("the graph streams parameters, but they stay resident without --offload");
    }
    if (driver.exceededBudget()) {
      notices.add("some constants are too costly to fold, so each call computes them");
    }
    return notices;
  }
}
