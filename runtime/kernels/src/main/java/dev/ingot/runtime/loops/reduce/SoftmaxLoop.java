package dev.ingot.runtime.loops.reduce;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * A softmax, or its logarithm, along {@code axis}. oneDNN's has no subnormal results, and leaves
 * numbers in a row that has a NaN.
 */
public record SoftmaxLoop(int axis, boolean logarithmic) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Cursor lines = Cursor.byLines(axis, result, source);
    return () -> {
      while (lines.next()) {
        normalize(source, lines.index(1), result, lines.index(0));
      }
    };
  }

  private void normalize(Elements source, long from, Elements result, long to) {
    long length = source.size(axis);
    long sourceStride = source.stride(axis);
    long resultStride = result.stride(axis);
    double max = Double.NEGATIVE_INFINITY;
    for (long i = 0; i < length; i++) {
      max = Math.max(max, source.getReal(from + i * sourceStride));
    }
    double sum = 0;
    for (long i = 0; i < length; i++) {
      double shifted = source.getReal(from + i * sourceStride) - max;
      double exponential = Math.exp(shifted);
      sum += exponential;
      result.setReal(to + i * resultStride, logarithmic ? shifted : exponential);
    }
    double logSum = Math.log(sum);
    for (long i = 0; i < length; i++) {
      double value = result.getReal(to + i * resultStride);
      result.setReal(to + i * resultStride, logarithmic ? value - logSum : value / sum);
    }
  }
}
