package dev.ingot.compiler.random;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.Printer;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Map;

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
      try (Model model = compiled.load()) {
        if (target.equals("cpu") && sketch.isSymbolic()) {
          checkOtherSizes(sketch, compiled, model, context);
        }
        Models.assertClose(
            Evaluator.run(sketch.graph, sketch.inputs), model.run(sketch.inputs), context);
      }
    } catch (RuntimeException e) {
      throw new AssertionError(context, e);
    }
  }

  /** Leaves {@code model} with a plan that was made for other sizes, if it takes those. */
  private static void checkOtherSizes(
      Sketch sketch, Compilation compiled, Model model, String context) {
    Map<String, Tensor> larger = sketch.inputsLongerBy(2);
    Map<String, Tensor> expected;
    try {
      expected = Models.run(compiled, larger);
      model.run(sketch.inputsLongerBy(6));
    } catch (IngotException refusedSizes) {
      return;
    }
    Models.assertClose(expected, model.run(larger), context);
  }
}
