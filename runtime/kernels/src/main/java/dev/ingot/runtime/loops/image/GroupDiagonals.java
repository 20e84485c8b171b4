package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * Arranges the row-major weights {@code [out, in, tap...]} of a grouped convolution whose groups
 * share vectors. Element {@code [i, d]} of the result is the weight by which the source's channel
 * {@code i} adds to the result's channel {@code i ^ d}.
 */
public record GroupDiagonals() implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements weights = operands.get(0);
    return () -> {
      long group = weights.size(1);
      float[] taps = new float[(int) weights.layout().shape().from(2).product()];
      long next = result.layout().offset();
      for (long channel = 0; channel < weights.size(0); channel++) {
        for (long diagonal = 0; diagonal < group; diagonal++) {
          long filter = (channel ^ diagonal) * group + channel % group;
          weights.read(weights.layout().offset() + filter * taps.length, taps);
          for (float tap : taps) {
            result.setFloat(next++, tap);
          }
        }
      }
    };
  }
}
