package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Reductions over {@code axes}, which stay in the result with size 1. */
public enum Reduce implements Op {
  REDUCE_SUM(0, Binary.ADD),
  REDUCE_MEAN(0, Binary.ADD),
  REDUCE_MAX(Double.NEGATIVE_INFINITY, Binary.MAX),
  REDUCE_MIN(Double.POSITIVE_INFINITY, Binary.MIN),
  REDUCE_PROD(1, Binary.MUL);

  private static final Signature SIGNATURE =
      Signature.of(1, Attributes.AXES).reading(List.of(Attributes.X_PERM)).with(Trait.STRIDED);

  private final double identity;
  private final Binary fold;

  Reduce(double identity, Binary fold) {
    this.identity = identity;
    this.fold = fold;
  }

  /** Returns the function that joins two elements. A mean then divides by their number. */
  public Binary fold() {
    return fold;
  }

  @Override
  public Signature signature() {
    return SIGNATURE;
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType type =
        in.expectElement(
            0, Double.isInfinite(identity) ? ElementTypes.ORDERED : ElementTypes.NUMBERS);
    for (int axis : in.get(Attributes.AXES)) {
      type = type.withSize(axis, Dim.ONE);
    }
    return type;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    int[] targets = Offsets.broadcastSources(in.shape(), x.shape());
    int count = Tensor.elementCount(in.shape());
    int divisor = this == REDUCE_MEAN ? x.elementCount() / count : 1;
    if (x.elementType().isFloat()) {
      double[] totals = new double[count];
      Arrays.fill(totals, identity);
      for (int i = 0; i < targets.length; i++) {
        totals[targets[i]] = fold.onFloats(totals[targets[i]], x.getDouble(i));
      }
      return in.fromDoubles(i -> totals[i] / divisor);
    }
    long[] totals = new long[count];
    Arrays.fill(totals, integerIdentity(x.elementType()));
    for (int i = 0; i < targets.length; i++) {
      totals[targets[i]] = fold.onIntegers(x.elementType(), totals[targets[i]], x.getLong(i));
    }
    return in.fromLongs(
        i -> Binary.DIV.onIntegers(x.elementType(), totals[i], Math.max(divisor, 1)));
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula x = in.operand(0);
    Formula g = in.gradient();
    List<Integer> axes = in.get(Attributes.AXES);
    return Optional.of(
        switch (this) {
          case REDUCE_SUM -> g;
          case REDUCE_MEAN ->
              g.over(Formula.of(Dim.product(Lists.pick(x.shape(), axes)), ElementType.F32));
          case REDUCE_MAX, REDUCE_MIN -> {
            Formula wins = x.matches(in.result());
            yield wins.times(g.over(wins.reduced(REDUCE_SUM, axes)));
          }
          case REDUCE_PROD -> {
            // The product of the other factors, without a division by zero.
            Formula zeros = x.matches(Formula.of(0));
            Formula factors = x.plus(zeros);
            yield factors
                .reduced(this, axes)
                .times(g)
                .over(factors)
                .gate(zeros.matches(zeros.reduced(REDUCE_SUM, axes)));
          }
        });
  }

  private long integerIdentity(ElementType type) {
    return switch (this) {
      case REDUCE_MAX -> Numbers.lowest(type);
      case REDUCE_MIN -> Numbers.highest(type);
      case REDUCE_SUM, REDUCE_MEAN, REDUCE_PROD -> (long) identity;
    };
  }
}
