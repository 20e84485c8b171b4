package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** Pointwise ops whose operands and result differ in element type. */
public enum Conversion implements Op {
  /** Converts as {@link Tensor#cast} does. Anything but zero is true. */
  CAST(Signature.of(1, Attributes.TYPE).with(Trait.POST_OP)) {
    @Override
    public TensorType infer(Inference in) {
      in.expect(
          (in.type(0).element() == ElementType.STRING)
              == (in.get(Attributes.TYPE) == ElementType.STRING),
          () ->
              "no conversion between strings and numbers, but "
                  + in.operand(0)
                  + " and the type is "
                  + in.get(Attributes.TYPE));
      return in.type(0).withElement(in.get(Attributes.TYPE));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor y = in.allocate();
      in.operand(0).cast(y.elementType()).copyTo(y);
      return y;
    }
  },

  /** {@code where(condition, a, b)}, all three broadcast. */
  WHERE(Signature.of(3)) {
    @Override
    public TensorType infer(Inference in) {
      in.expectElement(0, ElementTypes.TRUTH);
      in.expectSameElement(1, 2);
      return in.type(1).withShape(in.broadcastAll());
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor condition = in.broadcast(0);
      Tensor a = in.broadcast(1);
      Tensor b = in.broadcast(2);
      Tensor y = in.allocate();
      for (int i = 0; i < y.elementCount(); i++) {
        Offsets.copy(condition.getLong(i) == 1 ? a : b, i, y, i);
      }
      return y;
    }
  },

  /**
   * {@code quantize(x, scale, zero)} is {@code x / scale} rounded to even, plus zero, saturated.
   */
  QUANTIZE(Signature.of(3).with(Trait.POST_OP)) {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, ElementTypes.FLOAT);
      expectScaleAndZero(in);
      return x.withElement(in.expectElement(2, ElementTypes.BYTES).element());
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      Tensor scale = in.broadcast(1);
      Tensor zero = in.broadcast(2);

      return in.fromDoubles(
          i -> {
            double level = Math.rint((float) (x.getDouble(i) / scale.getDouble(i)));
            return saturate(level + zero.getDouble(i), zero.elementType());
          });
    }
  },

  /** {@code dequantize(x, scale, zero)} is {@code (x - zero) * scale}. */
  DEQUANTIZE(Signature.of(3)) {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, List.of(ElementType.I8, ElementType.U8, ElementType.I32));
      expectScaleAndZero(in);
      in.expectSameElement(0, 2);
      return x.withElement(ElementType.F32);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      Tensor scale = in.broadcast(1);
      Tensor zero = in.broadcast(2);
      return in.fromDoubles(i -> (x.getDouble(i) - zero.getDouble(i)) * scale.getDouble(i));
    }
  };

  private final Signature signature;

  Conversion(Signature signature) {
    this.signature = signature;
  }

  @Override
  public Signature signature() {
    return signature;
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula g = in.gradient();
    Formula zero = Formula.of(0);
    return switch (this) {
      case CAST -> Optional.of(g);
      case WHERE ->
          Optional.of(
              in.target() == 1
                  ? in.operand(0).then(WHERE, g, zero)
                  : in.operand(0).then(WHERE, zero, g));
      case QUANTIZE, DEQUANTIZE -> Optional.empty();
    };
  }

  /** Clamps to the range of an 8-bit type. */
  static double saturate(double value, ElementType type) {
    return Math.min(Math.max(value, (double) Numbers.lowest(type)), (double) Numbers.highest(type));
  }

  private static void expectScaleAndZero(Inference in) {
    in.expectElement(1, ElementTypes.FLOAT);
    in.expectBroadcastInto(1, in.type(0));
    in.expectBroadcastInto(2, in.type(0));
  }
}
