package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.X_PERM;
import static dev.ingot.ir.op.Attributes.Y_PERM;
import static dev.ingot.ir.op.Attributes.Z_PERM;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Matrix multiplications, and attention, which is two of them around a softmax. */
public enum Matmul implements Op {
  /**
   * {@code linear(x, w, b?)} maps the last axis of {@code x}, with {@code w} as {@code [out, in]}.
   */
  LINEAR {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectReals();
      in.expectRank(0, 1, Tensor.MAX_RANK);
      in.expectRank(1, 2, 2);
      TensorType w = in.type(1);
      in.expectEqual(
          x.size(-1),
          w.size(1),
          () -> w.size(1) + " input features, as " + in.operand(1) + ", but " + in.operand(0));
      in.expectVector(2, w.size(0), "bias");
      return x.withSize(-1, w.size(0));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      double[] x = in.operand(0).toDoubleArray();
      double[] w = in.operand(1).toDoubleArray();
      int outputs = (int) in.operand(1).size(0);
      int inputs = (int) in.operand(1).size(1);
      return in.fromDoubles(
          i -> {
            double sum = in.count() == 3 ? in.operand(2).getDouble(i % outputs) : 0;
            int row = i / outputs * inputs;
            int filter = i % outputs * inputs;
            for (int k = 0; k < inputs; k++) {
              sum += x[row + k] * w[filter + k];
            }
            return sum;
          });
    }
  },

  /** {@code matmul(x, y)} multiplies the matrices on the last two axes. The others broadcast. */
  MATMUL,

  /** {@code matmul_integer(x, y, x_zero, y_zero)} multiplies {@code x - x_zero} exactly, in i32. */
  MATMUL_INTEGER,

  /**
   * {@code attention(q, k, v, mask?)} is {@code softmax(q · kᵀ * scale + mask) · v}, with what else
   * its {@link Scoring} says. A {@code bool} mask selects instead: where it is false, {@link #FILL}
   * replaces the score, even a NaN. Neighbouring heads of queries may share one of keys and values.
   */
  ATTENTION {
    @Override
    public TensorType infer(Inference in) {
      boolean selects = in.count() == 4 && in.type(3).element() == ElementType.BOOL;
      for (int i = 0; i < (selects ? 3 : in.count()); i++) {
        in.expectElement(i, ElementTypes.FLOAT);
      }
      Scoring scoring = Scoring.of(in.call());
      in.expect(
          selects || scoring.isBanded() || scoring.fill() == Float.NEGATIVE_INFINITY,
          () -> "a bool mask, as it has a fill, but " + in.all());
      in.expect(
          scoring.window() >= 0 && scoring.softcap() >= 0 && Float.isFinite(scoring.softcap()),
          () -> "a window and a finite softcap of zero or more");
      TensorType q = in.type(0);
      in.expectRank(0, 2, Tensor.MAX_RANK);
      in.expectRank(1, q.rank(), q.rank());
      in.expectRank(2, q.rank(), q.rank());
      TensorType k = in.type(1);
      TensorType v = in.type(2);
      TensorType result = q.withSize(-1, v.size(-1));
      boolean grouped = group(q.shape(), k.shape()) > 1 && v.size(-3).equals(k.size(-3));
      for (int axis = 0; axis < q.rank() - (grouped ? 3 : 2); axis++) {
        Dim size = q.size(axis);
        for (TensorType other : List.of(k, v)) {
          size = in.expectEqual(size, other.size(axis), () -> "equal heads, but " + in.all());
        }
        result = result.withSize(axis, size);
      }
      in.expectEqual(q.size(-1), k.size(-1), () -> "keys as wide as queries, but " + in.all());
      in.expectEqual(k.size(-2), v.size(-2), () -> "a value for each key, but " + in.all());
      if (in.count() == 4) {
        in.expectBroadcastInto(3, result.withSize(-1, k.size(-2)));
      }
      return result;
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return in.byDefinition();
    }

    @Override
    public Optional<Formula> definition(OpCall call, List<Formula> operands) {
      return Optional.of(new AttentionFormula(call, operands).result());
    }

    @Override
    public Optional<Formula> gradient(Derivation in) {
      List<Formula> operands = IntStream.range(0, in.count()).mapToObj(in::operand).toList();
      return Optional.of(
          new AttentionFormula(in.call(), operands).gradient(in.target(), in.gradient()));
    }
  };

  public static final Attribute<Float> SCALE = Attribute.optional("scale", Codec.REAL, 1f);

  /** The score of a key that its position or an attention's {@code bool} mask hides. */
  public static final Attribute<Float> FILL =
      Attribute.optional("fill", Codec.REAL, Float.NEGATIVE_INFINITY);

  @Override
  public Signature signature() {
    return switch (this) {
      case LINEAR ->
          Signature.of(2)
              .upTo(3)
              .reading(List.of(X_PERM))
              .with(Trait.KERNEL, Trait.WEIGHTED, Trait.STRIDED);
      case MATMUL -> Signature.of(2).reading(List.of(X_PERM, Y_PERM)).with(Trait.KERNEL);
      case MATMUL_INTEGER -> Signature.of(4).with(Trait.KERNEL);
      case ATTENTION ->
          Signature.of(
                  3,
                  SCALE,
                  FILL,
                  Scoring.SOFTCAP,
                  Scoring.CAUSAL,
                  Scoring.WINDOW,
                  Scoring.NAN_TO_ZERO)
              .upTo(4)
              .reading(List.of(X_PERM, Y_PERM, Z_PERM))
              .with(Trait.KERNEL);
    };
  }

  @Override
  public TensorType infer(Inference in) {
    in.expectRank(0, 2, Tensor.MAX_RANK);
    in.expectRank(1, 2, Tensor.MAX_RANK);
    TensorType x = in.type(0);
    TensorType y = in.type(1);
    ElementType element =
        this == MATMUL_INTEGER
            ? expectBytes(in, x.withSize(-1, Dim.ONE), y.withSize(-2, Dim.ONE))
            : in.expectReals().element();
    in.expectEqual(
        x.size(-1),
        y.size(-2),
        () -> "as many rows as columns, but " + in.operand(0) + " and " + in.operand(1));
    List<Dim> batch = in.broadcast(Lists.dropLast(x.shape(), 2), Lists.dropLast(y.shape(), 2));
    return new TensorType(element, Lists.concat(batch, List.of(x.size(-2), y.size(-1))));
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    long[] shape = in.shape();
    int rows = (int) shape[shape.length - 2];
    int columns = (int) shape[shape.length - 1];
    int depth = (int) in.operand(0).size(in.operand(0).rank() - 1);
    int[] xBatches = Offsets.broadcastSources(batch(in.operand(0).shape()), batch(shape));
    int[] yBatches = Offsets.broadcastSources(batch(in.operand(1).shape()), batch(shape));
    double[] x = centred(in, 0);
    double[] y = centred(in, 1);
    return in.fromDoubles(
        i -> {
          int batch = i / columns / rows;
          int row = (xBatches[batch] * rows + i / columns % rows) * depth;
          int column = yBatches[batch] * depth * columns + i % columns;
          double sum = 0;
          for (int k = 0; k < depth; k++) {
            sum += x[row + k] * y[column + k * columns];
          }
          return sum;
        });
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    Formula y = in.operand(1);
    Formula g = in.gradient();

    if (in.target() == 2) {
      return Optional.of(g);
    }
    if (this == LINEAR) {
      return Optional.of(
          in.target() == 0
              ? rows(g).then(MATMUL, y).reshaped(x.shape())
              : rows(g).matrixTransposed().then(MATMUL, rows(x)));
    }
    if (in.target() == 0) {
      return Optional.of(g.then(MATMUL, y.matrixTransposed()));
    }
    return Optional.of(
        y.rank() == 2
            ? rows(x).matrixTransposed().then(MATMUL, rows(g))
            : x.matrixTransposed().then(MATMUL, g));
  }

  /** Returns how many heads of an attention's queries share one of its keys, given their shapes. */
  static long group(List<Dim> queries, List<Dim> keys) {
    int axis = queries.size() - 3;
    if (axis < 0 || !queries.get(axis).isConstant() || !keys.get(axis).isConstant()) {
      return 1;
    }
    long many = queries.get(axis).value();
    long few = keys.get(axis).value();
    return few > 0 && many > few && many % few == 0 ? many / few : 1;
  }

  private static Formula rows(Formula x) {
    return x.reshaped(List.of(Dim.product(Lists.dropLast(x.shape(), 1)), x.size(-1)));
  }

  private static long[] batch(long[] shape) {
    return Arrays.copyOf(shape, shape.length - 2);
  }

  /**
   * Checks an integer matmul, and returns its type. A zero point may not vary within one sum, so
   * each must broadcast into the type given for it.
   */
  static ElementType expectBytes(Inference in, TensorType xZero, TensorType yZero) {
    for (int i = 0; i < 2; i++) {
      in.expectElement(i, ElementTypes.BYTES);
      in.expectSameElement(i, i + 2);
      in.expectBroadcastInto(i + 2, i == 0 ? xZero : yZero);
    }
    return ElementType.I32;
  }

  /** Returns a factor of a matmul, less its zero point if it is quantised. */
  static double[] centred(Evaluation in, int index) {
    Tensor factor = in.operand(index);
    double[] values = factor.toDoubleArray();
    if (factor.elementType().isInteger()) {
      Tensor zero = Offsets.broadcast(in.operand(index + 2), factor.shape());
      for (int i = 0; i < values.length; i++) {
        values[i] -= zero.getDouble(i);
      }
    }
    return values;
  }
}
