package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.SIZE;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.Optional;

/** The op that holds a graph to the one case that it was compiled for. */
public enum SizeGuard implements Op {
  /**
   * Passes its operand on, and refuses a call in which {@code size} is 1 or, with {@code one}, is
   * not. Simplifying drops it, and generated code keeps its check.
   */
  GUARD;

  public static final Attribute<Boolean> ONE = Attribute.optional("one", Codec.FLAG, false);

  @Override
  public Signature signature() {
    return Signature.of(1, SIZE, ONE);
  }

  @Override
  public TensorType infer(Inference in) {
    Dim size = in.get(SIZE);
    if (in.get(ONE)) {
      in.expectEqual(
          size, Dim.ONE, () -> size + " to be 1, as the model's shapes fit no other case");
    } else {
      String advice =
          size.symbolName()
              .map(name -> "; for an input's size, --dim " + name + "=1 compiles that case")
              .orElse("");
      in.expectAtLeast(
          size.plus(-1).max(Dim.ONE.minus(size)),
          Dim.ONE,
          () -> size + " not to be 1, which would change a rank" + advice);
    }
    return in.type(0);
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
