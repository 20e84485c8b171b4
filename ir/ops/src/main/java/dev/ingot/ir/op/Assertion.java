package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** The op that refuses data for which a graph would give a wrong result. */
public enum Assertion implements Op {
  /** {@code assert(x, holds)} is x, and fails with its message unless all of holds is true. */
  ASSERT;

  public static final Attribute<String> MESSAGE = Attribute.required("message", Codec.TEXT);

  @Override
  public Signature signature() {
    return Signature.of(2, MESSAGE);
  }

  @Override
  public TensorType infer(Inference in) {
    in.expectElement(1, List.of(ElementType.BOOL));
    return in.type(0);
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    for (long holds : in.operand(1).toLongArray()) {
      if (holds == 0) {
        throw new IngotException(in.get(MESSAGE));
      }
    }
    return in.operand(0);
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    return Optional.of(in.gradient());
  }
}
