package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A well-typed call that is being differentiated. An op's gradient may have any shape that
 * broadcasts against its operand's, and is then summed or stretched to fit.
 */
public final class Derivation {
  private final OpCall call;
  private final List<Formula> operands;
  private final Formula result;
  private final Formula gradient;
  private final int target;

  Derivation(OpCall call, List<Formula> operands, Formula result, Formula gradient, int target) {
    this.call = call;
    this.operands = operands;
    this.result = result;
    this.gradient = gradient;
    this.target = target;
  }

  /** Returns the gradient of one {@code f32} operand of a call without perms, if its op has any. */
  public static Optional<Formula> of(
      OpCall call, List<TensorType> operands, TensorType result, int target) {
    int count = operands.size();
    Derivation derivation =
        new Derivation(
            call,
            IntStream.range(0, count).mapToObj(i -> Formula.given(i, operands.get(i))).toList(),
            Formula.given(count, result),
            Formula.given(count + 1, result),
            target);
    return call.op()
        .gradient(derivation)
        .map(formula -> formula.isZero() ? formula : formula.fitted(operands.get(target).shape()));
  }

  OpCall call() {
    return call;
  }

  /** Returns a call of {@code op} with those of this call's attributes that it has. */
  OpCall sibling(Op op) {
    Map<String, AttributeValue> shared = new HashMap<>(call.attributes());
    shared.keySet().removeIf(name -> op.signature().attribute(name).isEmpty());
    return new OpCall(op, shared);
  }

  <T> T get(Attribute<T> attribute) {
    return call.get(attribute);
  }

  int count() {
    return operands.size();
  }

  Formula operand(int index) {
    return operands.get(index);
  }

  Formula result() {
    return result;
  }

  /** Returns the gradient of the result. */
  Formula gradient() {
    return gradient;
  }

  /** Returns the index of the operand whose gradient is wanted. */
  int target() {
    return target;
  }
}
