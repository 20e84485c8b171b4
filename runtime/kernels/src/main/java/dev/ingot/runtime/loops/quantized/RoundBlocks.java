package dev.ingot.runtime.loops.quantized;

import dev.ingot.ir.op.Compression;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * Computes {@link Compression#round} of row-major floats, for a machine without a dot product of
 * bytes.
 */
public record RoundBlocks(int block) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements x = operands.get(0);
    float[] values = new float[block];
    long count = result.layout().count();
    return () -> {
      for (long done = 0; done < count; done += block) {
        x.read(x.layout().offset() + done, values);
        Compression.round(values, block);
        result.write(result.layout().offset() + done, values);
      }
    };
  }
}
