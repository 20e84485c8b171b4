package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Ops that rescale each line of elements along one axis. */
public enum Normalization implements Op {
  SOFTMAX,
  LOG_SOFTMAX,
  /** {@code layer_norm(x, scale?, shift?)}, over the last axis. */
  LAYER_NORM,
  /** {@code rms_norm(x, scale?)}, over the last axis. */
  RMS_NORM;

  public static final Attribute<Float> EPSILON = Attribute.optional("epsilon", Codec.REAL, 1e-5f);

  @Override
  public Signature signature() {
    Signature plain =
        switch (this) {
          case SOFTMAX, LOG_SOFTMAX -> Signature.of(1, Attributes.AXIS);
          case LAYER_NORM -> Signature.of(1, EPSILON).upTo(3);
          case RMS_NORM -> Signature.of(1, EPSILON).upTo(2);
        };
    return plain.with(Trait.NORM);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.expectReals();
    in.expectRank(0, 1, Tensor.MAX_RANK);
    in.expectVector(1, x.size(-1), "scale");
    in.expectVector(2, x.size(-1), "shift");
    return x;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    boolean exponential = this == SOFTMAX || this == LOG_SOFTMAX;
    int axis = exponential ? in.get(Attributes.AXIS) : x.rank() - 1;
    Tensor y = in.allocate();
    double[] line = new double[(int) x.size(axis)];
    Offsets.forEachLine(
        x.shape(),
        axis,
        (outer, inner, stride) -> {
          int start = outer * line.length * stride + inner;
          Arrays.setAll(line, i -> x.getDouble(start + i * stride));
          if (exponential) {
            softmax(line);
          } else {
            standardize(line, in);
          }
          for (int i = 0; i < line.length; i++) {
            y.setDouble(start + i * stride, line[i]);
          }
        });
    return y;
  }

  @Override
  public Optional<Formula> gradient(Derivation in) {
    Formula g = in.gradient();
    Formula y = in.result();
    return Optional.of(
        switch (this) {
          case SOFTMAX -> throughSoftmax(g, y, in.get(Attributes.AXIS));
          case LOG_SOFTMAX ->
              g.minus(y.then(Unary.EXP).times(g.along(Reduce.REDUCE_SUM, in.get(Attributes.AXIS))));
          case LAYER_NORM, RMS_NORM -> in.target() == 2 ? g : throughNorm(in);
        });
  }

  /** Returns the gradient of the scores whose softmax {@code y} has the gradient {@code g}. */
  static Formula throughSoftmax(Formula g, Formula y, int axis) {
    return g.minus(g.times(y).along(Reduce.REDUCE_SUM, axis)).times(y);
  }

  private Formula throughNorm(Derivation in) {
    int last = in.operand(0).rank() - 1;
    UnaryOperator<Formula> mean = term -> term.along(Reduce.REDUCE_MEAN, last);
    UnaryOperator<Formula> centre =
        term -> this == LAYER_NORM ? term.minus(mean.apply(term)) : term;
    Formula centred = centre.apply(in.operand(0));
    Formula deviation = mean.apply(centred.squared()).plus(in.get(EPSILON)).then(Unary.SQRT);
    Formula standard = centred.over(deviation);
    if (in.target() == 1) {
      return in.gradient().times(standard);
    }
    Formula g = in.count() > 1 ? in.gradient().times(in.operand(1)) : in.gradient();
    return centre.apply(g).minus(standard.times(mean.apply(g.times(standard)))).over(deviation);
  }

  private void softmax(double[] line) {
    double max = Arrays.stream(line).max().orElseThrow();
    double logSum = Math.log(Arrays.stream(line).map(x -> Math.exp(x - max)).sum());
    Arrays.setAll(line, i -> line[i] - max - logSum);
    if (this == SOFTMAX) {
      Arrays.setAll(line, i -> Math.exp(line[i]));
    }
  }

  private void standardize(double[] line, Evaluation in) {
    double mean = this == LAYER_NORM ? Arrays.stream(line).average().orElseThrow() : 0;
    double variance = Arrays.stream(line).map(x -> (x - mean) * (x - mean)).average().orElseThrow();
    double deviation = Math.sqrt(variance + in.get(EPSILON));
    for (int i = 0; i < line.length; i++) {
      double scale = in.count() > 1 ? in.operand(1).getDouble(i) : 1;
      double shift = in.count() > 2 ? in.operand(2).getDouble(i) : 0;
      line[i] = (line[i] - mean) / deviation * scale + shift;
    }
  }
}
