package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Optional;

/** The op that moves a value between devices, or between a table and the host. */
public enum Placement implements Op {
  /**
   * Copies its operand to the node's own device. {@code sync(table, keys…)} pulls the rows of the
   * distinct keys, and {@code sync(table, push)} sends what a push has merged.
   */
  SYNC;

  @Override
  public Signature signature() {
    return Signature.of(1).upTo(Integer.MAX_VALUE).with(Trait.TABLE);
  }

  @Override
  public TensorType infer(Inference in) {
    if (in.count() == 1) {
      in.expect(!in.type(0).isRagged(), () -> "rows of one length, but " + in.operand(0));
      return in.type(0);
    }
    TensorType table = Indexing.expectTable(in);
    if (in.count() == 2 && in.type(1).equals(TensorType.of(ElementType.I64))) {
      return in.type(1);
    }
    for (int i = 1; i < in.count(); i++) {
      Indexing.expectKeys(in, i);
    }
    return table;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    return in.operand(0);
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    return Optional.of(in.gradient());
  }
}
