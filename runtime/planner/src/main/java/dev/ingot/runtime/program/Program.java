package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.SizeTrace;
import dev.ingot.tensor.Precision;
import java.util.List;
import java.util.Optional;

/**
 * A model's kernels for one set of input shapes, in an order in which they can run.
 *
 * @param views the nodes of the graph that are no kernels, for the plan to account for
 * @param states the inputs that stay in place between calls
 */
public record Program(
    List<Value> inputs,
    List<ProgramNode> nodes,
    List<Value> outputs,
    Precision precision,
    List<ViewNode> views,
    List<StateInput> states) {
  /** A node that only gives {@code value} a name: a reshape, a slice or the like. */
  public record ViewNode(String name, Value value) {}

  /** Returns the trace of its symbolic sizes, if it has any. */
  public Optional<SizeTrace> trace() {
    for (Value input : inputs) {
      if (!input.shape().isConstant()) {
        return input.shape().trace();
      }
    }
    return Optional.empty();
  }

  public Program withNodes(List<ProgramNode> others) {
    return new Program(inputs, List.copyOf(others), outputs, precision, views, states);
  }

  public Program withStates(List<StateInput> kept) {
    return new Program(inputs, nodes, outputs, precision, views, List.copyOf(kept));
  }
}
