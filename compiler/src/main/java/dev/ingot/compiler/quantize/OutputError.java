package dev.ingot.compiler.quantize;

import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.Locale;

/**
 * How far one output of a quantised model is from that of the original, over all samples.
 *
 * @param cosine the lowest cosine similarity of any one sample
 * @param largestError the largest difference in any element
 * @param largestValue the largest magnitude among the original's elements
 */
public record OutputError(String output, double cosine, double largestError, double largestValue) {
  static OutputError of(String output, Tensor expected, Tensor actual) {
    double largestError = 0;
    double largestValue = 0;
    for (int i = 0; i < expected.elementCount(); i++) {
      double want = expected.getDouble(i);
      double got = actual.getDouble(i);
      largestError = Math.max(largestError, Math.abs(got - want));
      largestValue = Math.max(largestValue, Math.abs(want));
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
    return String.format(
        Locale.ROOT,
        "%s: cosine %.5f, largest error %.4g in values up to %.4g",
        output,
        cosine,
        largestError,
        largestValue);
  }
}
