package dev.ingot.runtime.loops.quantized;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * Writes minus the sum of each column's 8-bit weights, less their zero points. Its operands are
 * those of {@link WeightQuads}.
 */
public record ColumnSums() implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements weights = operands.get(0);
    return () -> {
      int[] zeroPoints = new int[(int) weights.size(0)];
      readZeroPoints(operands.get(1), zeroPoints);
      int[] sums = new int[zeroPoints.length];
      for (long line = 0; line < weights.size(1); line++) {
        for (long tap = 0; tap < weights.size(2); tap++) {
          for (long channel = 0; channel < weights.size(3); channel++) {
            subtract(sums, weights, WeightQuads.at(weights, line, tap, channel), zeroPoints);
          }
        }
      }
      for (int column = 0; column < sums.length; column++) {
        result.setLong(result.layout().offset() + column, sums[column]);
      }
    };
  }

  static void readZeroPoints(Elements vector, int[] zeroPoints) {
    for (int column = 0; column < zeroPoints.length; column++) {
      zeroPoints[column] =
          (int) vector.getLong(vector.layout().offset() + column * vector.stride(0));
    }
  }

  private static void subtract(int[] sums, Elements weights, long first, int[] zeroPoints) {
    long stride = weights.stride(0);
    for (int column = 0; column < sums.length; column++) {
      sums[column] -= (int) weights.getLong(first + column * stride) - zeroPoints[column];
    }
  }
}
