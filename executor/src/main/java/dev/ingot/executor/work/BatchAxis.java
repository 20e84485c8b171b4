package dev.ingot.executor.work;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.IngotException;
import java.util.List;

/** The axis that counts the examples of a batch. */
public final class BatchAxis {
  private BatchAxis() {}

  /** Returns the first axis of the inputs, which is fixed if that of any is. */
  public static Dim of(List<Node> inputs) {
    List<Node> fixed = inputs.stream().filter(input -> input.type().size(0).isConstant()).toList();
    Node first = (fixed.isEmpty() ? inputs : fixed).get(0);
    Dim size = first.type().size(0);
    for (Node input : fixed) {
      if (!input.type().size(0).equals(size) || size.is(0)) {
        throw new IngotException(
            "the first axis of every input counts the examples, but %s is %s and %s is %s"
                .formatted(first.name(), first.type(), input.name(), input.type()));
      }
    }
    return size;
  }

  /** Returns the size of a batch, which is the job's unless the graph fixes it. */
  public static int size(JobFile job, Dim batch, Reporter reporter) {
    if (!batch.isConstant()) {
      return job.batchSize();
    }
    if (!batch.is(job.batchSize())) {
      reporter.notice(
          "batches have the size " + batch + ", which the graph fixes, and not " + job.batchSize());
    }
    return Math.toIntExact(batch.value());
  }
}
