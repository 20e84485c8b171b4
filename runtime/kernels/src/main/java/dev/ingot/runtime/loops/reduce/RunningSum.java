package dev.ingot.runtime.loops.reduce;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** Sums its operand along {@code axis}, up to and including each position. */
public record RunningSum(int axis) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Cursor lines = Cursor.byLines(axis, result, source);
    return () -> {
      while (lines.next()) {
        double floatSum = 0;
        long integerSum = 0;
        for (long i = 0; i < source.size(axis); i++) {
          long from = lines.index(1) + i * source.stride(axis);
          long to = lines.index(0) + i * result.stride(axis);
          if (source.type() == ElementType.F32) {
            floatSum += source.getFloat(from);
            result.setFloat(to, (float) floatSum);
          } else if (source.type() == ElementType.F64) {
            floatSum += Double.longBitsToDouble(source.getLong(from));
            result.setLong(to, Double.doubleToRawLongBits(floatSum));
          } else {
            integerSum += source.getLong(from);
            result.setLong(to, integerSum);
          }
        }
      }
    };
  }
}
