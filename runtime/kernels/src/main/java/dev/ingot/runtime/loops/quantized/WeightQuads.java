package dev.ingot.runtime.loops.quantized;

import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * Arranges 8-bit weights for a dot product: less their zero points, and four channels to a word,
 * with zeros after the last. Each weight is split into {@code terms} nearly equal ones.
 *
 * <p>The weights have the axes {@code [column, line, tap, channel]}, and the zero points {@code
 * [column]}. In the result, all lines of one term follow those of the term before.
 */
public record WeightQuads(int terms) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements weights = operands.get(0);
    return () -> {
      int[] zeroPoints = new int[(int) weights.size(0)];
      ColumnSums.readZeroPoints(operands.get(1), zeroPoints);
      for (long line = 0; line < result.size(1); line++) {
        for (long tap = 0; tap < result.size(2); tap++) {
          for (long word = 0; word < result.size(3); word++) {
            long from = at(weights, line % weights.size(1), tap, word * DotProduct.BYTES);
            int channels =
                (int) Math.min(DotProduct.BYTES, weights.size(3) - word * DotProduct.BYTES);
            int[] words =
                words(weights, from, channels, zeroPoints, (int) (line / weights.size(1)));
            long to = at(result, line, tap, word);
            long stride = result.stride(0);
            for (int column = 0; column < words.length; column++) {
              result.setLong(to + column * stride, words[column]);
            }
          }
        }
      }
    };
  }

  /** Returns the index of the first column's element. */
  static long at(Elements elements, long line, long tap, long channel) {
    return elements.layout().offset()
        + line * elements.stride(1)
        + tap * elements.stride(2)
        + channel * elements.stride(3);
  }

  private int[] words(Elements weights, long first, int channels, int[] zeroPoints, int term) {
    int[] words = new int[zeroPoints.length];
    long stride = weights.stride(0);
    for (int channel = 0; channel < channels; channel++) {
      long start = first + channel * weights.stride(3);
      for (int column = 0; column < words.length; column++) {
        int centred = (int) weights.getLong(start + column * stride) - zeroPoints[column];
        int part = terms == 1 ? centred : Math.floorDiv(centred + term, terms);
        words[column] |= (part & 0xFF) << (channel * Byte.SIZE);
      }
    }
    return words;
  }
}
