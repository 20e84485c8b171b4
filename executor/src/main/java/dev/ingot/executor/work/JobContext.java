package dev.ingot.executor.work;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.LoadOptions;

/**
 * How a job compiles and loads its model, and whom it reports to.
 *
 * @param overwrite whether the user has asked it to replace files that are not its own
 */
public record JobContext(
    CompileOptions compile, LoadOptions load, Reporter reporter, boolean overwrite) {
  /** Compiles a graph that has the sizes and constants of the options in it already. */
  public Compilation compile(Graph graph) {
    Compilation compiled = Ingot.compile(graph, compile.withoutBindings());
    compiled.inspection().notices().forEach(reporter::notice);
    return compiled;
  }

  public JobContext with(CompileOptions newCompile, LoadOptions newLoad) {
    return new JobContext(newCompile, newLoad, reporter, overwrite);
  }
}
