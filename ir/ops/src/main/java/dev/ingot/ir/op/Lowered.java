package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;

/**
 * The ops that the planner rewrites others into, because a kernel computes them directly. No graph
 * has them, so {@link Ops} does not list them.
 */
public enum Lowered implements Op {
  /** {@code scale * x + shift}. A shift of minus zero keeps the sign of a zero. */
  AFFINE,
  /** Raises to a small positive {@code exponent} by multiplying. */
  POWER,
  /** Converts whole floats to an 8-bit {@code type}, and stops at its bounds. */
  SATURATE,
  /** {@code pick_class(scores, labels)} takes from each row the score that its label numbers. */
  PICK_CLASS;

  public static final Attribute<Float> SCALE = Attribute.required("scale", Codec.REAL);
  public static final Attribute<Float> SHIFT = Attribute.required("shift", Codec.REAL);
  public static final Attribute<Integer> EXPONENT = Attribute.required("exponent", Codec.INTEGER);

  public static OpCall affine(float scale, float shift) {
    return OpCall.of(AFFINE).with(SCALE, scale).with(SHIFT, shift);
  }

  @Override
  public Signature signature() {
    return switch (this) {
      case AFFINE -> Signature.of(1, SCALE, SHIFT).with(Trait.POST_OP);
      case POWER -> Signature.of(1, EXPONENT).with(Trait.POST_OP);
      case SATURATE -> Signature.of(1, Attributes.TYPE).with(Trait.POST_OP);
      case PICK_CLASS -> Signature.of(2);
    };
  }

  @Override
  public TensorType infer(Inference in) {
    return switch (this) {
      case AFFINE, POWER -> in.expectFloats();
      case SATURATE -> in.expectFloats().withElement(in.get(Attributes.TYPE));
      case PICK_CLASS -> Loss.SOFTMAX_CROSS_ENTROPY.infer(in);
    };
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    return switch (this) {
      case AFFINE -> in.fromDoubles(i -> in.get(SCALE) * x.getDouble(i) + in.get(SHIFT));
      case POWER -> in.fromDoubles(i -> Math.pow(x.getDouble(i), in.get(EXPONENT)));
      case SATURATE ->
          in.fromDoubles(i -> Conversion.saturate(x.getDouble(i), in.get(Attributes.TYPE)));
      case PICK_CLASS -> {
        int classes = (int) x.size(x.rank() - 1);
        yield in.fromDoubles(
            i -> x.getDouble(i * classes + classOf(in.operand(1).getDouble(i), classes)));
      }
    };
  }

  static int classOf(double label, int classes) {
    if (label < 0 || label >= classes || label != Math.rint(label)) {
      throw new IngotException("the label " + label + " is no class from 0 to " + (classes - 1));
    }
    return (int) label;
  }
}
