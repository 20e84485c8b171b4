package dev.ingot.compiler.quantize;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * How far one output of a quantised model is from that of the original, over all samples. Strings
 * count as one-hot vectors, so their cosine is the share that stay the same. An infinity or a NaN
 * that both models give is left out. All figures are NaN if the shapes differ for some sample, as
 * when a detector finds one box more.
 *
 * @param cosine the lowest cosine similarity of any one sample
 * @param largestError the largest difference in any element
 * @param largestValue the largest magnitude among the original's elements
 */
public record OutputError(String output, double cosine, double largestError, double largestValue) {
  static OutputError of(String output, Tensor expected, Tensor actual) {
    if (!Arrays.equals(expected.shape(), actual.shape())) {
      return new OutputError(output, Double.NaN, Double.NaN, Double.NaN);
    }
    if (expected.elementType() == ElementType.STRING) {
      double same =
          IntStream.range(0, expected.elementCount())
              .map(i -> expected.getString(i).equals(actual.getString(i)) ? 1 : 0)
              .average()
              .orElse(1);
      return new OutputError(output, same, same < 1 ? 1 : 0, 1);
    }
    double largestError = 0;
    double largestValue = 0;
    for (int i = 0; i < expected.elementCount(); i++) {
      double want = expected.getDouble(i);
      double got = actual.getDouble(i);
      if (Double.isFinite(want) || Double.compare(want, got) != 0) {
        largestError = Math.max(largestError, Math.abs(got - want));
        largestValue = Math.max(largestValue, Math.abs(want));
      }
    }
    return new OutputError(
        output, Tolerance.Cosine.between(expected, actual), largestError, largestValue);
  }

  OutputError worst(OutputError other) {
    return new OutputError(
        output,
        Math.min(cosine, other.cosine),
        Math.max(largestError, other.largestError),
        Math.max(largestValue, other.largestValue));
  }

  @Override
  public String toString() {
    if (Double.isNaN(cosine)) {
      return output
          + ": cannot be measured, as some sample changes its shape or its non-finite values";
    }
    return String.format(
        Locale.ROOT,
        "%s: cosine %.5f, largest error %.4g in values up to %.4g",
        output,
        cosine,
        largestError,
        largestValue);
  }
}
