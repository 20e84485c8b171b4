package dev.ingot.compiler.quantize;

import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * What calibration has seen of one value: its distribution, and the mean of each of its channels.
 */
final class ValueStatistics {
  private final Node value;
  private final Histogram histogram = new Histogram();

  /** For each axis that some layer takes for the channels, the sum of each channel. */
  private final Map<Integer, double[]> sums = new HashMap<>();

  private long count;

  ValueStatistics(Node value) {
    this.value = value;
  }

  /** Asks for {@link #means} along an axis, before any sample is added. */
  void watch(int axis, long channels) {
    sums.put(axis, new double[(int) channels]);
  }

  void add(Tensor tensor) {
    float[] elements = tensor.toFloatArray();
    float least = 0;
    float greatest = 0;
    for (float element : elements) {
      least = Math.min(least, element);
      greatest = Math.max(greatest, element);
    }
    if (!Float.isFinite(least) || !Float.isFinite(greatest)) {
      throw new IngotException(value + " is infinite or NaN, so it has no range to quantise");
    }
    histogram.add(elements, least, greatest);
    count += elements.length;
    sums.forEach(
        (axis, totals) -> {
          long inner = Arrays.stream(tensor.shape()).skip(axis + 1L).reduce(1, (a, b) -> a * b);
          for (int i = 0, channel = 0;
              i < elements.length;
              channel = (channel + 1) % totals.length) {
            for (long end = i + inner; i < end; i++) {
              totals[channel] += elements[i];
            }
          }
        });
  }

  ScaleAndZeroPoint scaleAndZeroPoint(Histogram.Outliers outliers) {
    if (count == 0) {
      throw new IngotException(
          value + " is empty for every sample, so it has no range to quantise");
    }
    return histogram.scaleAndZeroPoint(outliers);
  }

  double[] means(int axis) {
    double[] totals = Objects.requireNonNull(sums.get(axis));
    return Arrays.stream(totals).map(total -> total * totals.length / (double) count).toArray();
  }
}
