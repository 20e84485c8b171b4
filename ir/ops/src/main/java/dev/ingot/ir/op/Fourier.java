package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.stream.IntStream;

/** Fourier transforms. A complex number is a last axis of 2: its real and its imaginary part. */
public enum Fourier implements Op {
  /**
   * The discrete Fourier transform along the axis before the last. A line with an infinity or a NaN
   * has no spectrum, and is NaN throughout.
   */
  DFT;

  /** Whether the transform is the inverse one, which also divides by the length. */
  public static final Attribute<Boolean> INVERSE = Attribute.optional("inverse", Codec.FLAG, false);

  @Override
  public Signature signature() {
    return Signature.of(1, INVERSE);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.expectFloats();
    in.expectRank(0, 2, Tensor.MAX_RANK);
    in.expectEqual(x.size(-1), Dim.of(2), () -> "a last axis of 2, but " + in.operand(0));
    return x;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    int length = (int) x.size(x.rank() - 2);
    double turn = (in.get(INVERSE) ? 2 : -2) * Math.PI / length;
    double[] cos = IntStream.range(0, length).mapToDouble(i -> Math.cos(i * turn)).toArray();
    double[] sin = IntStream.range(0, length).mapToDouble(i -> Math.sin(i * turn)).toArray();
    return in.fromDoubles(
        i -> {
          int bin = i / 2 % length;
          int first = i / 2 - bin;
          double sum = 0;
          for (int n = 0; n < length; n++) {
            int angle = (int) ((long) bin * n % length);
            double real = x.getDouble(2 * (first + n));
            double imaginary = x.getDouble(2 * (first + n) + 1);
            if (!Double.isFinite(real + imaginary)) {
              return Double.NaN;
            }
            sum +=
                i % 2 == 0
                    ? real * cos[angle] - imaginary * sin[angle]
                    : real * sin[angle] + imaginary * cos[angle];
          }
          return in.get(INVERSE) ? sum / length : sum;
        });
  }
}
