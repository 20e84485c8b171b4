package dev.ingot.runtime.program;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.stream.IntStream;

/** The poolings, which fold each channel's elements under a sliding window. */
public sealed interface Pooling extends Operation {
  Value x();

  Window window();

  Dims kernel();

  @Override
  default List<Value> operands() {
    return List.of(x());
  }

  private ValueType pooled() {
    Operands.requireRankAtLeast(x(), 3);
    return x().type().with(Operands.slide(x(), window(), kernel(), x().size(1)));
  }

  /** See {@link Recorder#maxPool}. */
  record Max(Value x, Window window, Dims kernel) implements Pooling {
    @Override
    public ValueType resultType() {
      Operands.requireType(x, ElementType.F32, ElementType.I8, ElementType.U8);
      return ((Pooling) this).pooled();
    }
  }

  /** See {@link Recorder#avgPool}. */
  record Average(Value x, Window window, Dims countedPads, Dims kernel) implements Pooling {
    @Override
    public ValueType resultType() {
      Operands.requireType(x, ElementType.F32);
      Dims pads = window.pads();
      Operands.require(
          countedPads.rank() == pads.rank()
              && IntStream.range(0, pads.rank())
                  .allMatch(i -> countedPads.get(i) >= 0 && countedPads.get(i) <= pads.get(i)),
          "the counted pads %s are no part of the pads %s",
          countedPads,
          pads);
      return ((Pooling) this).pooled();
    }
  }
}
