package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;

/** Losses, which have one element for each prediction. */
public enum Loss implements Op {
  /** {@code sigmoid_cross_entropy(logit, label)}, with labels from 0 to 1. */
  SIGMOID_CROSS_ENTROPY;

  @Override
  public Signature signature() {
    return Signature.of(2);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType logit = in.expectFloats();
    in.expectBroadcastInto(1, logit);
    return logit;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor logit = in.operand(0);
    Tensor label = in.broadcast(1);
    return in.fromDoubles(
        i -> Unary.softplus(logit.getDouble(i)) - logit.getDouble(i) * label.getDouble(i));
  }
}
