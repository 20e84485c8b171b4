package dev.ingot.compiler.random;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.Printer;

/** Holds a target to the reference evaluator on the graph that a seed grows. */
public final class RandomGraphs {
  private RandomGraphs() {}

  public static Graph grow(long seed) {
    return Steps.grow(seed).graph;
  }

  public static void check(long seed, String target) {
    Sketch sketch = Steps.grow(seed);
    String context = "the graph of seed " + seed + ":\n" + Printer.print(sketch.graph);
    try {
      Compilation compiled =
          Ingot.compile(
              sketch.graph, Models.CHECKED.withTarget(target).withOptimization(seed % 10 != 0));
      compiled.inspection().graphs().values().forEach(RandomGraphTest::assertParsesBack);
      Models.assertClose(
          Evaluator.run(sketch.graph, sketch.inputs), Models.run(compiled, sketch.inputs), context);
    } catch (RuntimeException e) {
      throw new AssertionError(context, e);
    }
  }
}
