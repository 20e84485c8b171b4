package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.function.IntToLongFunction;

/** A well-typed call with a result that is not empty, and the tensors to compute it from. */
public final class Evaluation {
  private final OpCall call;
  private final List<Tensor> operands;
  private final TensorType result;

  Evaluation(OpCall call, List<Tensor> operands, TensorType result) {
    this.call = call;
    this.operands = operands;
    this.result = result;
  }

  OpCall call() {
    return call;
  }

  <T> T get(Attribute<T> attribute) {
    return call.get(attribute);
  }

  int count() {
    return operands.size();
  }

  Tensor operand(int index) {
    return operands.get(index);
  }

  /** Returns an operand stretched to the result's shape. */
  Tensor broadcast(int index) {
    return Offsets.broadcast(operand(index), shape());
  }

  long[] shape() {
    return result.sizes();
  }

  /** Allocates the result, all zeros. */
  Tensor allocate() {
    return Tensor.zeros(result.element(), shape());
  }

  /** Computes the result by the op's {@linkplain Op#definition definition}. */
  Tensor byDefinition() {
    return Formula.defining(call, operands.stream().map(TensorType::of).toList())
        .orElseThrow()
        .build(operands, Tensor::scalar, OpCall::evaluate);
  }

  /** Computes the result, an element for each flat index. */
  Tensor fromDoubles(IntToDoubleFunction element) {
    Tensor y = allocate();
    for (int i = 0; i < y.elementCount(); i++) {
      y.setDouble(i, element.applyAsDouble(i));
    }
    return y;
  }

  /** As {@link #fromDoubles}, for integers, which a double cannot all hold. */
  Tensor fromLongs(IntToLongFunction element) {
    Tensor y = allocate();
    for (int i = 0; i < y.elementCount(); i++) {
      y.setLong(i, element.applyAsLong(i));
    }
    return y;
  }
}
