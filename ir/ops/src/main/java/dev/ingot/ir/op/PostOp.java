package dev.ingot.ir.op;

/**
 * A call that is fused after another: one step after {@code |>}. The graph, the planner and the
 * kernel emitters all have post-ops in this form, and keep their operands in a list beside them.
 *
 * @param arity how many operands the step has, the value so far included
 * @param position which of them is the value so far
 */
public record PostOp(OpCall call, int arity, int position) {
  /** Returns a function of the value so far alone. */
  public static PostOp unary(OpCall call) {
    return new PostOp(call, 1, 0);
  }

  /** Returns a function with one more operand, which is on the left if {@code reversed}. */
  public static PostOp binary(Binary function, boolean reversed) {
    return new PostOp(OpCall.of(function), 2, reversed ? 1 : 0);
  }

  public Op op() {
    return call.op();
  }

  /** Tells whether the value so far is not the first operand. */
  public boolean reversed() {
    return position > 0;
  }
}
