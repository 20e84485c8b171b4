package dev.ingot.runtime.program;

import dev.ingot.tensor.Precision;
import java.util.List;

/** A model's kernels for one set of input shapes, in an order in which they can run. */
public record Program(
    List<Value> inputs, List<Node> nodes, List<Value> outputs, Precision precision) {}
