package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.Arrays;

/**
 * Sums weighted pixels of an image whose channels are neighbours. A long pixel is first copied into
 * an array, since the JVM vectorises only loops over arrays with one index.
 */
final class PixelSum {
  private static final int SHORT_PIXEL = 12;

  private final Elements image;
  private final float[] pixel;
  private final float[] sum;

  PixelSum(Elements image) {
    this.image = image;
    this.pixel = new float[(int) Math.min(image.size(1), RowBuffer.CAPACITY)];
    this.sum = new float[pixel.length];
  }

  /** Writes the sum over all channels to the pixel of {@code result} at {@code target}. */
  void write(long source, PixelTaps rows, PixelTaps columns, Elements result, long target) {
    long channels = image.size(1);
    for (long next = 0; next < channels; next += sum.length) {
      // The last run overlaps the one before it, so that all have one length.
      long first = Math.min(next, channels - sum.length);
      Arrays.fill(sum, 0);
      for (int i = 0; i < rows.count(); i++) {
        for (int j = 0; j < columns.count(); j++) {
          add(
              source + first + rows.offset(i) + columns.offset(j),
              rows.weight(i) * columns.weight(j));
        }
      }
      if (sum.length > SHORT_PIXEL) {
        result.write(target + first, sum);
      } else {
        for (int c = 0; c < sum.length; c++) {
          result.setFloat(target + first + c, sum[c]);
        }
      }
    }
  }

  private void add(long index, float weight) {
    float[] to = sum;
    if (to.length > SHORT_PIXEL) {
      float[] from = pixel;
      image.read(index, from);
      for (int c = 0; c < to.length; c++) {
        to[c] += weight * from[c];
      }
    } else {
      for (int c = 0; c < to.length; c++) {
        to[c] += weight * image.getFloat(index + c);
      }
    }
  }
}
