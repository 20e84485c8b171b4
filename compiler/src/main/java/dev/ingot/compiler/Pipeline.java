package dev.ingot.compiler;

import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.onnx.Imported;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Stage;
import dev.ingot.ir.op.Shapes;
import dev.ingot.patterns.pass.DropNoOps;
import dev.ingot.patterns.pass.FoldConstants;
import dev.ingot.patterns.pass.MergeCommonCode;
import dev.ingot.patterns.rewrite.Driver;
import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.patterns.rule.RuleSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The passes, in order. Each is a function from graph to graph. */
final class Pipeline {
  private final CompileOptions options;
  private final Driver driver;

  private Pipeline(CompileOptions options) {
    this.options = options;
    this.driver = new Driver(options.verifiesRewrites(), options.rewriteLimit());
  }

  static Inspection run(Imported imported, CompileOptions options) {
    Pipeline pipeline = new Pipeline(options);
    Graph simplified = pipeline.rewrite(imported.graph(), Stage.SIMPLIFIED);
    Graph fused = pipeline.rewrite(simplified, Stage.FUSED);
    // On a CPU every value's home is the host, so there is nothing to move.
    Graph placed = fused;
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
        pipeline.driver.remarks(),
        imported.folded(),
        imported.notices(),
        imported.sourceNodes());
  }

  /** A user's rules get the whole graph first, or a built-in one could take their nodes away. */
  private Graph rewrite(Graph graph, Stage stage) {
    List<Rewrite> own = new ArrayList<>(options.rules().of(stage));
    if (!options.optimizes()) {
      return driver.run(graph, stage, own);
    }
    Graph prepared =
        own.isEmpty()
            ? graph
            : driver.run(graph, stage, Shapes.concat(own, List.of(new FoldConstants())));
    List<Rewrite> cleanUp = List.of(new FoldConstants(), new DropNoOps(), new MergeCommonCode());
    return driver.run(
        prepared,
        stage,
        Shapes.concat(own, Shapes.<Rewrite>concat(cleanUp, RuleSet.builtIn().of(stage))));
  }
}
