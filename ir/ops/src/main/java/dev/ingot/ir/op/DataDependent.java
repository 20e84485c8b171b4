package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.SIZE;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Ops for results whose size depends on data. Only {@code define_size} turns a value into a size.
 * The others have a type that follows from their attributes, so they run within a plan.
 */
public enum DataDependent implements Op {
  /**
   * {@code define_size(count, size=k)} gives the symbol {@code k} the value of an i64 scalar, which
   * is also its result. It ends a plan, since what uses the symbol is planned for that value.
   */
  DEFINE_SIZE {
    @Override
    public TensorType infer(Inference in) {
      in.expectRank(0, 0, 0);
      in.expect(
          in.get(SIZE).symbolName().isPresent() && !in.get(SIZE).equals(Dim.RAGGED),
          () -> "a new symbol as its size, but has " + in.get(SIZE));
      return in.expectElement(0, List.of(ElementType.I64));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return in.operand(0);
    }
  },

  /** How many elements of a mask are true, as an i64 scalar. */
  COUNT_NONZERO {
    @Override
    public TensorType infer(Inference in) {
      in.expectElement(0, ElementTypes.TRUTH);
      return TensorType.of(ElementType.I64);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      return in.fromLongs(
          any -> IntStream.range(0, x.elementCount()).filter(i -> x.getLong(i) != 0).count());
    }
  },

  /**
   * The coordinates of the first {@code size} true elements of a mask, as {@code i64[rank, size]}.
   * Zeros fill the columns that are left over.
   */
  NONZERO {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, ElementTypes.TRUTH);
      in.expectRank(0, 1, Tensor.MAX_RANK);
      in.expectAtLeast(in.get(SIZE), Dim.ZERO, () -> "a size of zero or more");
      return new TensorType(ElementType.I64, List.of(Dim.of(x.rank()), in.get(SIZE)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      Tensor y = in.allocate();
      int size = (int) y.size(1);
      int found = 0;
      for (int i = 0; i < x.elementCount() && found < size; i++) {
        if (x.getLong(i) != 0) {
          long rest = i;
          for (int axis = x.rank() - 1; axis >= 0; axis--) {
            y.setLong(axis * size + found, rest % x.size(axis));
            rest /= x.size(axis);
          }
          found++;
        }
      }
      return y;
    }
  },

  /**
   * For each row of a matrix, the number of distinct rows that sort before it. Rows compare by
   * their first difference, and NaN is the largest float.
   */
  DENSE_RANK {
    @Override
    public TensorType infer(Inference in) {
      in.expectRank(0, 2, 2);
      return new TensorType(
          ElementType.I64, List.of(in.expectElement(0, ElementTypes.ORDERED).size(0)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Comparator<Integer> order = rowOrder(in.operand(0));
      Tensor y = in.allocate();
      List<Integer> sorted = IntStream.range(0, y.elementCount()).boxed().sorted(order).toList();
      long rank = 0;
      for (int i = 1; i < sorted.size(); i++) {
        rank += order.compare(sorted.get(i - 1), sorted.get(i)) == 0 ? 0 : 1;
        y.setLong(sorted.get(i), rank);
      }
      return y;
    }
  },

  /**
   * {@code non_max_suppression(boxes, scores, iou, least?)} keeps up to {@code size} boxes of each
   * image and class, best first. It drops a box whose score is not above {@code least}, or whose
   * intersection over union with a kept one is above {@code iou}. Each kept box is a row {@code
   * [image, class, box]}, and rows of -1 follow them.
   */
  NON_MAX_SUPPRESSION {
    @Override
    public TensorType infer(Inference in) {
      TensorType boxes = in.expectFloats();
      for (int i = 0; i < in.count(); i++) {
        in.expectRank(i, i < 2 ? 3 : 0, i < 2 ? 3 : 0);
      }
      TensorType scores = in.type(1);
      Supplier<String> expectation =
          () ->
              "boxes of [images, n, 4] and scores of [images, classes, n], but %s and %s"
                  .formatted(in.operand(0), in.operand(1));
      Dim images = in.expectEqual(boxes.size(0), scores.size(0), expectation);
      in.expectEqual(boxes.size(1), scores.size(2), expectation);
      in.expectEqual(boxes.size(2), Dim.of(4), expectation);
      in.expectAtLeast(in.get(SIZE), Dim.ZERO, () -> "a size of zero or more");
      Dim rows = images.times(scores.size(1)).times(in.get(SIZE));
      return new TensorType(ElementType.I64, List.of(rows, Dim.of(3)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return Suppression.evaluate(in);
    }
  };

  /** Whether a box is its centre, width and height, rather than two opposite corners. */
  public static final Attribute<Boolean> CENTERED =
      Attribute.optional("centered", Codec.FLAG, false);

  @Override
  public Signature signature() {
    return switch (this) {
      case DEFINE_SIZE, NONZERO -> Signature.of(1, SIZE);
      case COUNT_NONZERO, DENSE_RANK -> Signature.of(1);
      case NON_MAX_SUPPRESSION -> Signature.of(3, SIZE, CENTERED).upTo(4);
    };
  }

  /** Returns the value that a {@code define_size} at {@code place} reads, if that can be a size. */
  public static long checkedSize(long value, String place) {
    if (value < 0 || value > Tensor.MAX_ELEMENTS) {
      throw new IngotException(
          "%s: a size must be from 0 to %d, but the call computes %d"
              .formatted(place, Tensor.MAX_ELEMENTS, value));
    }
    return value;
  }

  private static Comparator<Integer> rowOrder(Tensor x) {
    int width = (int) x.size(1);
    Comparator<Integer> elements = Sequence.elementOrder(x);
    return (a, b) -> {
      int order = 0;
      for (int i = 0; i < width && order == 0; i++) {
        order = elements.compare(a * width + i, b * width + i);
      }
      return order;
    };
  }
}
