package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.AXIS;
import static dev.ingot.ir.op.Attributes.SIZE;
import static dev.ingot.ir.op.Attributes.TYPE;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Ops that make a line of elements, or depend on the order along one. */
public enum Sequence implements Op {
  /** A vector of sizes, for a graph that computes with its own shapes. */
  SIZES {
    @Override
    public TensorType infer(Inference in) {
      in.expect(ElementTypes.INDICES.contains(in.get(TYPE)), () -> "the type i64 or i32");
      return TensorType.of(in.get(TYPE), in.get(VALUES).size());
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      List<Dim> values = in.get(VALUES);
      return in.fromLongs(i -> values.get(i).value());
    }
  },

  /** The i64 numbers from 0 up to {@code size}. */
  IOTA {
    @Override
    public TensorType infer(Inference in) {
      in.expectAtLeast(in.get(SIZE), Dim.ZERO, () -> "a size of zero or more");
      return new TensorType(ElementType.I64, List.of(in.get(SIZE)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return in.fromLongs(i -> i);
    }
  },

  /** Each element plus all before it along {@code axis}. */
  CUM_SUM {
    @Override
    public TensorType infer(Inference in) {
      return in.expectElement(0, ElementTypes.NUMBERS);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return accumulate(in, Binary.ADD);
    }

    @Override
    public Optional<Formula> gradient(Derivation in) {
      int axis = in.get(AXIS);
      Dim size = in.result().size(axis);
      UnaryOperator<Formula> reverse = term -> term.sliced(axis, size.plus(-1), size, -1);
      return Optional.of(reverse.apply(reverse.apply(in.gradient()).then(in.call())));
    }
  },

  /** Each element times all before it along {@code axis}. */
  CUM_PROD {
    @Override
    public TensorType infer(Inference in) {
      return CUM_SUM.infer(in);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return accumulate(in, Binary.MUL);
    }
  },

  /** The indices of the first {@code size} elements in a stable sort, where NaN is largest. */
  ARG_SORT {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, ElementTypes.NUMBERS);
      Dim size = in.get(SIZE);
      Supplier<String> expectation =
          () -> size + " elements along axis " + in.get(AXIS) + ", but " + in.operand(0);
      in.expectAtLeast(size, Dim.ZERO, expectation);
      in.expectAtLeast(x.size(in.get(AXIS)), size, expectation);
      return x.withSize(in.get(AXIS), size).withElement(ElementType.I64);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      Tensor y = in.allocate();
      int length = (int) x.size(in.get(AXIS));
      int kept = (int) y.size(in.get(AXIS));
      Comparator<Integer> ascending = elementOrder(x);
      Comparator<Integer> order = in.get(DESCENDING) ? ascending.reversed() : ascending;
      Offsets.forEachLine(
          x.shape(),
          in.get(AXIS),
          (outer, inner, stride) -> {
            List<Integer> sorted =
                IntStream.range(0, length)
                    .boxed()
                    .sorted(Comparator.comparing(i -> (outer * length + i) * stride + inner, order))
                    .toList();
            for (int i = 0; i < kept; i++) {
              y.setLong((outer * kept + i) * stride + inner, sorted.get(i));
            }
          });
      return y;
    }
  };

  public static final Attribute<List<Dim>> VALUES =
      Attribute.required("values", Codec.listOf(Codec.SIZE));
  public static final Attribute<Boolean> DESCENDING =
      Attribute.optional("descending", Codec.FLAG, false);

  @Override
  public Signature signature() {
    return switch (this) {
      case SIZES -> Signature.of(0, VALUES, TYPE).with(Trait.VIEW);
      case IOTA -> Signature.of(0, SIZE);
      case CUM_SUM, CUM_PROD -> Signature.of(1, AXIS);
      case ARG_SORT -> Signature.of(1, AXIS, SIZE, DESCENDING);
    };
  }

  /** Orders the offsets in {@code x} by their elements. NaN is the largest float. */
  static Comparator<Integer> elementOrder(Tensor x) {
    // Adding zero turns -0 into 0, which are equal here.
    return x.elementType().isFloat()
        ? Comparator.comparingDouble(offset -> x.getDouble(offset) + 0.0)
        : Comparator.comparing(
            x::getLong, x.elementType().isUnsigned() ? Long::compareUnsigned : Long::compare);
  }

  private static Tensor accumulate(Evaluation in, Binary op) {
    Tensor y = in.allocate();
    in.operand(0).copyTo(y);
    int stride = Offsets.stride(y.shape(), in.get(AXIS));
    long size = y.size(in.get(AXIS));
    for (int i = 0; i < y.elementCount(); i++) {
      if (i / stride % size > 0) {
        op.combine(y, i, y, i - stride, y);
      }
    }
    return y;
  }
}
