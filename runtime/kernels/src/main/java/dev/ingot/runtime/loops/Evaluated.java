package dev.ingot.runtime.loops;

import dev.ingot.ir.op.OpCall;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.util.List;

/**
 * Computes an op that has no kernel by the op's own reference evaluation: on one thread, and
 * through copies on the heap. All tensors are row-major.
 */
public record Evaluated(OpCall call) implements Loop {
  /** What a plan lists as the implementation of such a step. */
  public static final String IMPLEMENTATION = "java:reference";

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return () -> result.copyFrom(evaluate(operands.stream().map(Elements::toTensor).toList()));
  }

  /** The call is well-typed, so only the values can be at fault. */
  private Tensor evaluate(List<Tensor> operands) {
    try {
      return call.evaluate(operands);
    } catch (IngotException fault) {
      throw new RefusedValueException(String.valueOf(fault.getMessage()), fault);
    }
  }
}
