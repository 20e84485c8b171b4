package dev.ingot.runtime.program;

import java.util.ArrayList;
import java.util.List;

/** A recorded kernel, whose operands have been checked. */
public record Node(Operation operation, List<PostOp> postOps, Value result) {
  public String name() {
    return result.name();
  }

  /** Lists all that the node reads, with a value as often as it is read. */
  public List<Value> operands() {
    List<Value> operands = new ArrayList<>(operation.operands());
    postOps.forEach(postOp -> operands.addAll(postOp.operands()));
    return operands;
  }
}
