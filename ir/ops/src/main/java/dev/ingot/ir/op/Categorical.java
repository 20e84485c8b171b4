package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Ops that relate values to a list of categories or of classes. */
public enum Categorical implements Op {
  /**
   * {@code index_of(x, keys)} is the position of each element's first occurrence in the vector
   * {@code keys}, or else the length of that. A NaN finds a NaN.
   */
  INDEX_OF {
    @Override
    public Signature signature() {
      return Signature.of(2, STRICT);
    }

    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, ElementTypes.COMPARABLE);
      in.expectSameElement(0, 1);
      in.expectRank(1, 1, 1);
      return x.withElement(ElementType.I64);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor keys = in.operand(1);
      Map<Object, Integer> positions = new HashMap<>();
      for (int i = 0; i < keys.elementCount(); i++) {
        positions.putIfAbsent(key(keys, i), i);
      }
      return in.fromLongs(
          i -> {
            Integer position = positions.get(key(in.operand(0), i));
            if (position == null && in.get(STRICT)) {
              throw unknown(i, keys.elementCount());
            }
            return position == null ? keys.elementCount() : position;
          });
    }
  },

  /**
   * {@code name_classes(x, classes)} is {@code x}, and says which class each position of its last
   * axis stands for. Where it is an output, the generated class lists them.
   */
  NAME_CLASSES {
    @Override
    public Signature signature() {
      return Signature.of(2).with(Trait.VIEW);
    }

    @Override
    public TensorType infer(Inference in) {
      in.expectRank(0, 1, Tensor.MAX_RANK);
      in.expectElement(1, List.of(ElementType.STRING, ElementType.I64));
      in.expectVector(1, in.type(0).size(-1), "list of classes");
      return in.type(0);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return in.operand(0);
    }
  };

  /** Whether {@code index_of} refuses an element that is not among the keys. */
  public static final Attribute<Boolean> STRICT = Attribute.optional("strict", Codec.FLAG, false);

  /** Returns the error for an element that a {@link #STRICT} {@code index_of} does not find. */
  public static RefusedValueException unknown(long element, long keys) {
    return new RefusedValueException(
        "element %d is none of the %d categories that the model knows".formatted(element, keys));
  }

  /** Adding zero turns -0 into 0, which are one key. */
  private static Object key(Tensor tensor, int index) {
    if (tensor.elementType() == ElementType.STRING) {
      return tensor.getString(index);
    }
    return tensor.elementType().isFloat()
        ? Double.doubleToLongBits(tensor.getDouble(index) + 0.0)
        : tensor.getLong(index);
  }
}
