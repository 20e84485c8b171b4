package dev.ingot.runtime.loops.quantized;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/** Turns rows of compressed weights into floats. The words and the result are row-major. */
public record Decompress(CompressedFormat format) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements words = operands.get(0);
    int[] row = new int[format.words()];
    float[] weights = new float[format.channels()];
    long rows = result.layout().count() / weights.length;
    return () -> {
      for (long i = 0; i < rows; i++) {
        long from = words.layout().offset() + i * row.length;
        for (int word = 0; word < row.length; word++) {
          row[word] = (int) words.getLong(from + word);
        }
        format.decompress(row, weights);
        long to = result.layout().offset() + i * weights.length;
        for (int channel = 0; channel < weights.length; channel++) {
          result.setFloat(to + channel, weights[channel]);
        }
      }
    };
  }
}
