package dev.ingot.tensor;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Resamples one axis of a picture linearly. When it shrinks the picture, its triangle widens to
 * cover all pixels, as in Pillow's and torchvision's bilinear filters.
 */
final class Resampler {
  private final int[] firsts;
  private final float[][] weights;

  /**
   * Takes {@code size} samples, each {@code step} wide, from {@code start} of a source's pixels.
   */
  Resampler(int source, double start, double step, int size) {
    firsts = new int[size];
    weights = new float[size][];
    double radius = Math.max(1, step);
    for (int position = 0; position < size; position++) {
      double centre = start + (position + 0.5) * step - 0.5;
      int first = (int) Math.max(0, Math.floor(centre - radius) + 1);
      int end = (int) Math.min(source, Math.ceil(centre + radius));
      double[] heights =
          IntStream.range(first, end)
              .mapToDouble(pixel -> radius - Math.abs(pixel - centre))
              .toArray();
      double total = Arrays.stream(heights).sum();
      firsts[position] = first;
      weights[position] = new float[heights.length];
      for (int i = 0; i < heights.length; i++) {
        weights[position][i] = (float) (heights[i] / total);
      }
    }
  }

  int size() {
    return firsts.length;
  }

  /** Resamples a line whose pixels each have so many channels. */
  float[] resample(float[] line, int channels) {
    float[] result = new float[size() * channels];
    for (int i = 0; i < result.length; i++) {
      float[] taps = weights[i / channels];
      int first = firsts[i / channels] * channels + i % channels;
      for (int tap = 0; tap < taps.length; tap++) {
        result[i] += taps[tap] * line[first + tap * channels];
      }
    }
    return result;
  }

  /** Returns the line at {@code position} when {@code lines} are resampled. */
  float[] blend(float[][] lines, int position) {
    float[] result = new float[lines[0].length];
    for (int tap = 0; tap < weights[position].length; tap++) {
      float[] line = lines[firsts[position] + tap];
      for (int i = 0; i < result.length; i++) {
        result[i] += weights[position][tap] * line[i];
      }
    }
    return result;
  }
}
