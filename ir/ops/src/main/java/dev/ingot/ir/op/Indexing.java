package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.AXIS;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Ops that read or write where a tensor of indices says. A negative index counts from the end. */
public enum Indexing implements Op {
  /** {@code gather(x, indices)} puts the axes of the indices in place of {@code axis}. */
  GATHER {
    @Override
    public TensorType infer(Inference in) {
      List<Dim> shape = in.type(0).shape();
      List<Dim> leading =
          Lists.concat(
              shape.subList(0, in.get(AXIS)), in.expectElement(1, ElementTypes.INDICES).shape());
      return in.type(0).withShape(Lists.concat(leading, Lists.from(shape, in.get(AXIS) + 1)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      int count = in.operand(1).elementCount();
      int size = (int) x.size(in.get(AXIS));
      int stride = Offsets.stride(x.shape(), in.get(AXIS));
      int[] sources = new int[Tensor.elementCount(in.shape())];
      Arrays.setAll(
          sources,
          i ->
              (i / stride / count * size + index(in, i / stride % count, size)) * stride
                  + i % stride);
      return Offsets.take(x, sources, in.shape());
    }

    @Override
    public Optional<Formula> gradient(Derivation in) {
      return Optional.of(
          in.gradient().scattered(in.operand(1), in.get(AXIS), in.operand(0).size(in.get(AXIS))));
    }
  },

  /** {@code gather_elements(x, indices)} replaces each position's coordinate on {@code axis}. */
  GATHER_ELEMENTS {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.type(0);
      TensorType indices = in.expectElement(1, ElementTypes.INDICES);
      in.expectRank(1, x.rank(), x.rank());
      for (int axis = 0; axis < x.rank(); axis++) {
        if (axis != in.get(AXIS)) {
          in.expectAtLeast(
              x.size(axis), indices.size(axis), () -> "indices that fit, but " + in.all());
        }
      }
      return x.withShape(indices.shape());
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      int indexed = in.get(AXIS);
      int stride = Offsets.stride(x.shape(), indexed);
      int[] sources = Offsets.sources(in.shape(), x.shape(), (axis, i) -> axis == indexed ? 0 : i);
      Arrays.setAll(sources, i -> sources[i] + index(in, i, x.size(indexed)) * stride);
      return Offsets.take(x, sources, in.shape());
    }
  },

  /** {@code gather_nd(x, indices)} reads the slice that each row of coordinates names. */
  GATHER_ND {
    @Override
    public TensorType infer(Inference in) {
      return in.type(0).withShape(slicesShape(in, in.get(BATCH_AXES)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      int[] sources = sliceOffsets(in, in.get(BATCH_AXES), Tensor.elementCount(in.shape()));
      return Offsets.take(in.operand(0), sources, in.shape());
    }
  },

  /**
   * {@code scatter_nd(x, indices, updates)} writes the slices that {@code gather_nd} would read.
   */
  SCATTER_ND {
    @Override
    public TensorType infer(Inference in) {
      List<Dim> shape = slicesShape(in, 0);
      in.expectSameElement(0, 2);
      if (in.get(UPDATE) != Update.REPLACE) {
        in.expectElement(0, ElementTypes.ORDERED);
      }
      in.expectRank(2, shape.size(), shape.size());
      for (int axis = 0; axis < shape.size(); axis++) {
        in.expectEqual(
            in.type(2).size(axis),
            shape.get(axis),
            () -> "updates of " + shape + ", but " + in.operand(2));
      }
      return in.type(0);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor updates = in.operand(2);
      Update update = in.get(UPDATE);
      Tensor y = in.allocate();
      in.operand(0).copyTo(y);
      int[] targets = sliceOffsets(in, 0, updates.elementCount());
      for (int i = 0; i < targets.length; i++) {
        if (update == Update.REPLACE) {
          Offsets.copy(updates, i, y, targets[i]);
        } else {
          Binary.valueOf(update.name()).combine(y, targets[i], updates, i, y);
        }
      }
      return y;
    }
  },

  /** {@code embedding_bag(table, keys)} combines the table's rows for each row of keys. */
  EMBEDDING_BAG {
    @Override
    public TensorType infer(Inference in) {
      return bagType(in);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      throw new IngotException("a table is no tensor, so embedding_bag cannot be evaluated");
    }
  },

  /**
   * {@code embedding_bag_push(table, keys, gradient, click?)} trains the rows that the bag of the
   * same attributes reads. The gradient is the mean loss's, for that bag's result. Its own result
   * is the number of distinct keys that the call pushes to the table.
   */
  EMBEDDING_BAG_PUSH {
    @Override
    public TensorType infer(Inference in) {
      TensorType bag = bagType(in);
      Supplier<String> gradient = () -> "a gradient of " + bag + ", but " + in.operand(2);
      in.expect(in.type(2).element() == ElementType.F32 && in.type(2).rank() == 2, gradient);
      in.expectEqual(in.type(2).size(0), bag.size(0), gradient);
      in.expectEqual(in.type(2).size(1), bag.size(1), gradient);
      if (in.count() > 3) {
        TensorType click = in.expectElement(3, ElementTypes.FLOAT);
        Supplier<String> one = () -> "one click for each row of keys, but " + in.operand(3);
        in.expect(click.rank() == 1 || (click.rank() == 2 && click.size(1).is(1)), one);
        in.expectEqual(click.size(0), bag.size(0), one);
      }
      return TensorType.of(ElementType.I64);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      throw new IngotException("a table is no tensor, so embedding_bag_push cannot be evaluated");
    }
  };

  /** How {@code scatter_nd} joins an update with the element that is there. */
  public enum Update {
    REPLACE,
    ADD,
    MUL,
    MAX,
    MIN
  }

  /** How {@code embedding_bag} joins the rows of one bag. */
  public enum Combine {
    SUM,
    MEAN
  }

  /** How many leading axes {@code x} and the indices share. */
  public static final Attribute<Integer> BATCH_AXES =
      Attribute.optional("batch_axes", Codec.INTEGER, 0);

  public static final Attribute<Update> UPDATE =
      Attribute.optional("update", Codec.choice(Update.class), Update.REPLACE);
  public static final Attribute<Combine> COMBINE =
      Attribute.required("combine", Codec.choice(Combine.class));

  /** Whether {@code ln(show + 1)} and {@code ln(click + 1) − ln(show + 1)} start each row. */
  public static final Attribute<Boolean> CVM = Attribute.optional("cvm", Codec.FLAG, false);

  @Override
  public Signature signature() {
    return switch (this) {
      case GATHER, GATHER_ELEMENTS -> Signature.of(2, AXIS).with(Trait.MOVEMENT);
      case GATHER_ND -> Signature.of(2, BATCH_AXES).with(Trait.MOVEMENT);
      case SCATTER_ND -> Signature.of(3, UPDATE);
      case EMBEDDING_BAG -> Signature.of(2, COMBINE, CVM).with(Trait.TABLE);
      case EMBEDDING_BAG_PUSH -> Signature.of(3, COMBINE, CVM).upTo(4).with(Trait.TABLE);
    };
  }

  /** Returns the type of the first operand, which must be a table or rows pulled from one. */
  static TensorType expectTable(Inference in) {
    TensorType table = in.type(0);
    in.expect(
        table.rank() == 2 && table.size(0).equals(Dim.RAGGED),
        () -> "a table, but " + in.operand(0));
    return table;
  }

  /** Returns the type of an operand that must be rows of keys. */
  static TensorType expectKeys(Inference in, int index) {
    in.expectRank(index, 2, 2);
    return in.expectElement(index, List.of(ElementType.U64));
  }

  private static TensorType bagType(Inference in) {
    for (int i = 2; i < in.count(); i++) {
      Operand operand = in.operand(i);
      in.expect(!operand.type().isRagged(), () -> "rows of one length, but " + operand);
    }
    Dim width = expectTable(in).size(1);
    return new TensorType(
        ElementType.F32, List.of(expectKeys(in, 1).size(0), in.get(CVM) ? width.plus(2) : width));
  }

  private static int index(Evaluation in, int position, long size) {
    return checkedIndex(in.operand(1).getLong(position), size);
  }

  /** Counts an index from the start. */
  static int checkedIndex(long index, long size) {
    if (index < -size || index >= size) {
      throw new IngotException("index " + index + " is out of range for a size of " + size);
    }
    return (int) (index < 0 ? index + size : index);
  }

  /** Returns the shape of all slices that rows of coordinates name. */
  private static List<Dim> slicesShape(Inference in, int batchAxes) {
    TensorType x = in.type(0);
    TensorType indices = in.expectElement(1, ElementTypes.INDICES);
    in.expect(
        batchAxes >= 0
            && batchAxes < indices.rank()
            && indices.size(-1).isConstant()
            && batchAxes + indices.size(-1).value() <= x.rank(),
        () -> "rows of coordinates that fit, but " + in.operand(0) + " and " + in.operand(1));
    for (int axis = 0; axis < batchAxes; axis++) {
      in.expectEqual(x.size(axis), indices.size(axis), () -> "equal batch sizes, but " + in.all());
    }
    int indexed = batchAxes + (int) indices.size(-1).value();
    return Lists.concat(Lists.dropLast(indices.shape(), 1), Lists.from(x.shape(), indexed));
  }

  /** Returns the offset in {@code x} of each of the {@code count} elements of those slices. */
  private static int[] sliceOffsets(Evaluation in, int batchAxes, int count) {
    long[] shape = in.operand(0).shape();
    long[] indices = in.operand(1).shape();
    int depth = (int) indices[indices.length - 1];
    int sliceLength = Offsets.count(shape, batchAxes + depth, shape.length);
    int rowsPerBatch = Offsets.count(indices, batchAxes, indices.length - 1);
    int[] offsets = new int[count];
    for (int i = 0; i < count; i++) {
      int row = i / sliceLength;
      int slice = row / rowsPerBatch;
      for (int k = 0; k < depth; k++) {
        int size = (int) shape[batchAxes + k];
        slice = slice * size + index(in, row * depth + k, size);
      }
      offsets[i] = slice * sliceLength + i % sliceLength;
    }
    return offsets;
  }
}
