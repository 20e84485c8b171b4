package dev.ingot.runtime.program;

import java.util.ArrayList;
import java.util.List;

/**
 * A recorded kernel: a call of the op set, and the post-ops that are fused after it.
 *
 * @param label what messages and steps call the node, which an imported one has apart from its name
 */
public record ProgramNode(
    Operation operation, List<BoundPostOp<Value>> postOps, Value result, String label) {
  /** Returns the name that the node has in the placed stage. */
  public String name() {
    return result.name();
  }

  /** Returns a kernel that computes all or a part of this one, under the same label. */
  public ProgramNode with(Operation part, List<BoundPostOp<Value>> after, Value computed) {
    return new ProgramNode(part, List.copyOf(after), computed, label);
  }

  /** Lists all that the node reads, with a value as often as it is read. */
  public List<Value> operands() {
    List<Value> operands = new ArrayList<>(operation.operands());
    for (BoundPostOp<Value> postOp : postOps) {
      operands.addAll(postOp.operands());
    }
    return operands;
  }
}
