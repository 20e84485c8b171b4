package dev.ingot.executor;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A job's graph, with the values that its parameters have so far. They are drawn or read only when
 * they are needed, so a program may be larger than memory.
 *
 * <pre>{@code
 * Tensor initial = job.runStartup().parameter("w1");
 * }</pre>
 */
public final class JobProgram {
  private final JobGraph graph;

  JobProgram(JobGraph graph) {
    this.graph = graph;
  }

  /** Returns the names of the parameters and tables that training changes by default. */
  public List<String> weights() {
    return graph.weights();
  }

  /**
   * Returns a copy of a parameter's value.
   *
   * @throws IngotException if the graph has no such parameter, or is compiled already
   */
  public Tensor parameter(String name) {
    return graph.parameter(name);
  }

  /** Returns the checkpoint that values have come from, if any have. */
  public Optional<Path> checkpoint() {
    return graph.checkpoint().map(Checkpoint::file);
  }

  /** Returns {@code init_prog_file}, if that is a compiled model. */
  public Optional<Path> jar() {
    return graph.jar();
  }

  JobGraph graph() {
    return graph;
  }
}
