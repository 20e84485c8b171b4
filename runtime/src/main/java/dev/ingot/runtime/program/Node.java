package dev.ingot.runtime.program;

import java.util.ArrayList;
import java.util.List;

/**
 * A recorded kernel, whose operands have been checked.
 *
 * @param label what messages call it, which for an imported node is not the name of its value
 */
public record Node(Operation operation, List<PostOp> postOps, Value result, String label) {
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
