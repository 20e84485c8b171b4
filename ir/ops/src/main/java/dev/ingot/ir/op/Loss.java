package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** Losses, which have one element for each prediction. */
public enum Loss implements Op {
  /** {@code sigmoid_cross_entropy(logit, label)}, with labels from 0 to 1. */
  SIGMOID_CROSS_ENTROPY,
  /** {@code squared_error(prediction, label)}. */
  SQUARED_ERROR,
  /**
   * {@code softmax_cross_entropy(logits, label)}, with a logit for each class on the last axis. The
   * labels number the classes from 0, and have that axis with size 1 or not at all.
   */
  SOFTMAX_CROSS_ENTROPY {
    @Override
    public TensorType infer(Inference in) {
      TensorType logits = in.expectElement(0, ElementTypes.FLOAT);
      TensorType label =
          in.expectElement(1, Lists.concat(ElementTypes.FLOAT, ElementTypes.INTEGERS));
      in.expectRank(0, 1, Tensor.MAX_RANK);
      in.expectRank(1, logits.rank() - 1, logits.rank());
      for (int axis = 0; axis < label.rank(); axis++) {
        in.expectEqual(
            label.size(axis),
            logits.withSize(-1, Dim.ONE).size(axis),
            () -> "one label for each row of logits, but " + in.all());
      }
      return label.withElement(ElementType.F32);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      int last = in.operand(0).rank() - 1;
      int classes = (int) in.operand(0).size(last);
      Tensor logs =
          OpCall.of(Normalization.LOG_SOFTMAX)
              .with(Attributes.AXIS, last)
              .evaluate(List.of(in.operand(0)));
      return in.fromDoubles(
          i -> -logs.getDouble(i * classes + Lowered.classOf(in.operand(1).getDouble(i), classes)));
    }

    @Override
    public Optional<Formula> gradient(Derivation in) {
      if (in.target() == 1) {
        return Optional.of(Formula.ZERO);
      }
      Formula logits = in.operand(0);
      List<Dim> column = Lists.concat(Lists.dropLast(logits.shape(), 1), List.of(Dim.ONE));
      Formula truth =
          Formula.iota(logits.size(-1))
              .as(ElementType.F32)
              .matches(in.operand(1).as(ElementType.F32).reshaped(column));
      return Optional.of(
          logits
              .along(Normalization.SOFTMAX, logits.rank() - 1)
              .minus(truth)
              .times(in.gradient().reshaped(column)));
    }
  };

  @Override
  public Signature signature() {
    return Signature.of(2);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType prediction = in.expectFloats();
    in.expectBroadcastInto(1, prediction);
    return prediction;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    Tensor label = in.broadcast(1);
    return in.fromDoubles(
        i ->
            this == SQUARED_ERROR
                ? Math.pow(x.getDouble(i) - label.getDouble(i), 2)
                : Unary.softplus(x.getDouble(i)) - x.getDouble(i) * label.getDouble(i));
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    Formula label = in.operand(1);
    boolean ofLabel = in.target() == 1;
    Formula slope =
        this == SQUARED_ERROR
            ? x.minus(label).times(ofLabel ? -2 : 2)
            : ofLabel ? x.then(Unary.NEG) : x.then(Unary.SIGMOID).minus(label);
    return Optional.of(slope.times(in.gradient()));
  }
}
