package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;

/** The op that moves a value between devices. */
public enum Placement implements Op {
  /** Copies its operand to the node's own device. */
  SYNC;

  @Override
  public Signature signature() {
    return Signature.of(1);
  }

  @Override
  public TensorType infer(Inference in) {
    return in.type(0);
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    return in.operand(0);
  }
}
