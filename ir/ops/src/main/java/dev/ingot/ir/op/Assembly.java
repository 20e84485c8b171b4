package dev.ingot.ir.op;

import static dev.ingot.ir.op.Attributes.AXIS;
import static dev.ingot.ir.op.Attributes.PADS;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Ops that build a larger tensor around their operands. */
public enum Assembly implements Op {
  CONCAT {
    @Override
    public TensorType infer(Inference in) {
      TensorType result = in.type(0);
      int joined = in.get(AXIS);
      for (int i = 1; i < in.count(); i++) {
        in.expectSameElement(0, i);
        in.expectRank(i, result.rank(), result.rank());
        Operand next = in.operand(i);
        for (int axis = 0; axis < result.rank(); axis++) {
          Dim size = next.type().size(axis);
          result =
              result.withSize(
                  axis,
                  axis == joined
                      ? result.size(axis).plus(size)
                      : in.expectEqual(
                          result.size(axis),
                          size,
                          () ->
                              "equal sizes but for axis %d, but %s and %s"
                                  .formatted(joined, in.operand(0), next)));
        }
      }
      return result;
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor y = in.allocate();
      int rows = Offsets.count(in.shape(), 0, in.get(AXIS));
      int filled = 0;
      for (int row = 0; row < rows; row++) {
        for (int i = 0; i < in.count(); i++) {
          int length = in.operand(i).elementCount() / rows;
          in.operand(i).range(row * length, length).copyTo(y.range(filled, length));
          filled += length;
        }
      }
      return y;
    }
  },

  /** {@code pad(x, fill?)} adds elements around every axis. The fill is zero if left out. */
  PAD {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.type(0);
      if (in.count() == 2) {
        in.expectSameElement(0, 1);
        in.expect(in.type(1).elementCount().is(1), () -> "one fill value, but " + in.operand(1));
      }
      List<Dim> pads = in.perAxis(PADS, 2 * x.rank(), Dim.ZERO);
      pads.forEach(pad -> in.expectAtLeast(pad, Dim.ZERO, () -> "no negative pad in " + pads));
      TensorType result = x;
      for (int axis = 0; axis < x.rank(); axis++) {
        Dim added = pads.get(axis).plus(pads.get(axis + x.rank()));
        if (in.get(MODE) != Mode.CONSTANT && !added.is(0)) {
          in.expectAtLeast(x.size(axis), Dim.ONE, () -> "elements to repeat, but " + in.operand(0));
        }
        result = result.withSize(axis, x.size(axis).plus(added));
      }
      return result;
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      Mode mode = in.get(MODE);
      List<Dim> pads = Lists.orCopies(in.get(PADS), 2 * x.rank(), Dim.ZERO);
      int[] sources =
          Offsets.sources(
              in.shape(),
              x.shape(),
              (axis, i) -> mode.source(i - (int) pads.get(axis).value(), (int) x.size(axis)));
      Tensor y = Offsets.take(x, sources, in.shape());
      for (int i = 0; in.count() == 2 && i < sources.length; i++) {
        if (sources[i] == Offsets.OUTSIDE) {
          Offsets.copy(in.operand(1), 0, y, i);
        }
      }
      return y;
    }
  };

  /** What a pad is made of. */
  public enum Mode {
    CONSTANT,
    REFLECT,
    EDGE,
    WRAP;

    private int source(int at, int size) {
      return switch (this) {
        case CONSTANT -> at;
        case REFLECT ->
            size - 1 - Math.abs(Math.floorMod(at, Math.max(2 * size - 2, 1)) - (size - 1));
        case EDGE -> Math.min(Math.max(at, 0), size - 1);
        case WRAP -> Math.floorMod(at, size);
      };
    }
  }

  public static final Attribute<Mode> MODE =
      Attribute.optional("mode", Codec.choice(Mode.class), Mode.CONSTANT);

  @Override
  public Signature signature() {
    return switch (this) {
      case CONCAT ->
          Signature.of(1, AXIS)
              .upTo(Integer.MAX_VALUE)
              .reading(List.of(Attributes.X_PERM, Attributes.Y_PERM));
      case PAD -> Signature.of(1, PADS, MODE).upTo(2);
    };
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    if (this == PAD) {
      return Optional.of(unpadded(in));
    }
    int axis = in.get(AXIS);
    Dim start =
        IntStream.range(0, in.target())
            .mapToObj(i -> in.operand(i).size(axis))
            .reduce(Dim.ZERO, Dim::plus);
    return Optional.of(in.gradient().sliced(axis, start, in.operand(in.target()).size(axis), 1));
  }

  private static Formula unpadded(Derivation in) {
    Formula x = in.operand(0);
    Formula g = in.gradient();
    List<Dim> pads = Lists.orCopies(in.get(PADS), 2 * x.rank(), Dim.ZERO);
    if (in.get(MODE) == Mode.CONSTANT) {
      return in.target() == 0
          ? g.cropped(pads)
          : g.gate(Formula.of(0).expanded(x.shape()).then(in.call(), Formula.of(1)))
              .fitted(List.of());
    }
    // Padding the positions of an axis tells where each element was copied from.
    for (int axis = 0; axis < x.rank(); axis++) {
      if (!g.size(axis).equals(x.size(axis))) {
        OpCall pad = in.call().with(PADS, List.of(pads.get(axis), pads.get(x.rank() + axis)));
        g = g.scattered(Formula.iota(x.size(axis)).then(pad), axis, x.size(axis));
      }
    }
    return in.target() == 0 ? g : Formula.ZERO;
  }
}
