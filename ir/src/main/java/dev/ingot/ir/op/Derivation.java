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
  private final Call call;
  private final List<Term> operands;
  private final Term result;
  private final Term gradient;
  private final int target;

  private Derivation(Call call, List<TensorType> types, TensorType result, int target) {
    this.call = call;
    this.operands =
        IntStream.range(0, types.size()).mapToObj(i -> Term.given(i, types.get(i))).toList();
    this.result = Term.given(types.size(), result);
    this.gradient = Term.given(types.size() + 1, result);
    this.target = target;
  }

  /** Returns the gradient of one {@code f32} operand of a call without perms, if its op has any. */
  public static Optional<Term> of(
      Call call, List<TensorType> operands, TensorType result, int target) {
    return call.op()
        .gradient(new Derivation(call, operands, result, target))
        .map(term -> term.isZero() ? term : term.fitted(operands.get(target).shape()));
  }

  Call call() {
    return call;
  }

  /** Returns a call of {@code op} with those of this call's attributes that it has. */
  Call sibling(Op op) {
    Map<String, AttributeValue> shared = new HashMap<>(call.attributes());
    shared.keySet().removeIf(name -> op.signature().attribute(name).isEmpty());
    return new Call(op, shared);
  }

  <T> T get(Attribute<T> attribute) {
    return call.get(attribute);
  }

  int count() {
    return operands.size();
  }

  Term operand(int index) {
    return operands.get(index);
  }

  Term result() {
    return result;
  }

  /** Returns the gradient of the result. */
  Term gradient() {
    return gradient;
  }

  /** Returns the index of the operand whose gradient is wanted. */
  int target() {
    return target;
  }
}
